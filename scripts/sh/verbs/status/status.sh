# Listing runs. A host may have many thousands, so one that has ended costs no fork,
# unless its log is asked for.

any_live='' # the list has shown a live run
waiting=''  # an ENTRY for each run in it that waits for a place

verb_inspect() {
	local target
	any_live='' waiting=''
	open_directory
	if [ "$req_name" ]; then
		if ! job_exists || ! report_runs "$req_name"; then no_job; fi
		if [ -z "$req_run" ] && read_last; then reply last "$result"; fi
	else
		for target in "$jobs"/*; do
			case ${target##*/} in *[!A-Za-z0-9._-]*) continue ;; esac
			report_runs "${target##*/}"
		done
	fi
	if [ "$waiting" ]; then report_places "$waiting"; fi
	if [ "$req_ages" ]; then
		report_daemons
		if [ "$any_live" ]; then report_logs; fi
		read_date
		reply now "$result"
	fi
}

# report_runs NAME reports those of its runs that are live, its latest, and any that may have
# daemons; or all. It sets any_live, adds to waiting, and fails if there are none.
report_runs() {
	local each state newest
	if [ "$req_all" ]; then find_all_runs "$1"; else find_runs "$1"; fi || return 1
	find_latest
	newest=$result
	for each in $runs; do
		if observe "$jobs/$each"; then
			any_live=1
		elif ! { [ "$req_ages" ] && suspect_daemons "$each"; } && [ -z "$req_all" ] && [ "$jobs/$each" != "$newest" ]; then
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
	return 0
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
