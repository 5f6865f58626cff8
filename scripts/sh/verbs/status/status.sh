# Listing runs. A host may have many thousands, so one that has ended costs no fork,
# unless its log is asked for.

any_live='' # the list has shown a live run
waiting=''  # an ENTRY for each run in it that waits for a place

verb_inspect() {
	local target
	any_live='' waiting=''
	if [ "$req_name" ]; then
		pick_runs
		report_runs
	else
		open_directory
		for target in "$jobs"/*; do
			case ${target##*/} in *[!A-Za-z0-9._-]*) continue ;; esac
			if find_runs "${target##*/}"; then report_runs; fi
		done
	fi
	if [ "$waiting" ]; then report_places "$waiting"; fi
	if [ "$req_ages" ]; then
		if [ "$any_live" ]; then report_logs; fi
		read_date
		reply now "$result"
	fi
}

# report_runs reports those of one job's runs that are live, or its latest, or all. It sets any_live, and adds to waiting.
report_runs() {
	local each state
	for each in $runs; do
		if observe "$jobs/$each"; then
			any_live=1
		elif [ -z "$req_all" ] && [ "$each" != "${runs##* }" ]; then
			continue
		fi
		if ended_badly; then state=bad; elif [ "$r_exit" ]; then state=good; else state=live; fi
		# This keeps its place out of its block.
		if [ "$supervisor_up$launcher_up" ] && [ -z "$r_payload" ]; then waiting="$waiting $each" r_payload=later; fi
		case $req_tail_of in
		*"$state"*) report_observed "$jobs/$each" always "$req_tail" ;;
		*) report_observed "$jobs/$each" ;;
		esac
	done
}

# report_places 'ENTRY...'
report_places() {
	local now each
	read_date
	now=$result
	for each in $1; do
		count_ahead "$jobs/$each"
		reply place "${each%/*}" "${each##*-}" "$result" "$now"
	done
}

# report_logs says when each log was last written.
report_logs() {
	local level
	if [ "$req_name" ]; then level=2; else level=3; fi
	print_times "$job_dir" "::$req_mark:: grew " -mindepth "$level" -maxdepth "$level" -name log ||
		reply warn "this host's find and stat do not show when a log last grew"
}
