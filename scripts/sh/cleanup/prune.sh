# Keeping a job's last 10 finished runs, its latest, any that still has a process, and the
# outputs and results of those that --once remembers.

# prune RUN. That run is all but finished, and somebody may be about to ask for it.
prune() {
	list_runs "$req_name"
	# shellcheck disable=SC2086
	set -- "$1" $runs
	if [ $# -gt 11 ]; then (remove_old_runs "$1") 2>/dev/null; fi
}

# remove_old_runs RUN
remove_old_runs() {
	local count old entry seen
	# shellcheck disable=SC2086
	reverse $runs
	count=0 old='' seen=''
	clear_trees
	for entry in $result; do
		if [ "$jobs/$entry" = "$1" ]; then
			count=$((count + 1))
			load_record "$1"
		elif observe "$jobs/$entry" || ! is_listed "$jobs/$entry"; then
			continue
		elif [ $((count += 1)) -gt 10 ] && { [ "$seen" ] || [ "$r_payload" = cancelled ]; }; then
			old="$old $entry"
			add_tree "$jobs/$entry"
		fi
		if has_started; then seen=1; fi
	done
	scan_trees
	for entry in $old; do
		if [ "$blind" ] || has_members "${entry##*-}"; then continue; fi
		if is_worth_retaining "$jobs/$entry"; then retain_run "$jobs/$entry"; else remove_run "$jobs/$entry"; fi
	done
	remove_forgotten
}

# is_worth_retaining RUN
is_worth_retaining() {
	is_remembered "$1" && { [ -s "$1/output" ] || { rmdir "$1/results"; [ -d "$1/results" ]; }; }
} 2>/dev/null

# retain_run RUN moves them in one step, to a name that is not listed.
retain_run() {
	rm -rf "$1/log" "$1"/log.*-* "$1/script" "$1/files" "$dir/links/${1##*/}"
	mv "$1" "${1%/*}/retained-${1##*-}"
} 2>/dev/null

# remove_forgotten removes what was retained of a request that has since succeeded again.
remove_forgotten() {
	local folder
	for folder in "$job_dir"/retained-*; do
		if [ -d "$folder" ] && ! is_remembered "$folder"; then remove_run "$folder"; fi
	done
}
