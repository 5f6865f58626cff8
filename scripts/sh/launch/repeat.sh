# A client tries a launch again under the same run id. Its attempts can arrive in any order.

# find_own_run sets decision and subject if another attempt has got as far as a
# supervisor. One that has not may be stuck on its dead connection, and now never will.
find_own_run() {
	local run
	list_runs "$req_name"
	for run in $runs; do
		[ "${run##*-}" = "$req_run" ] || continue
		run=$jobs/$run
		load_record "$run"
		[ "$r_launcher" ] || continue
		if [ -z "$r_supervisor" ]; then update_record "$run" 'supervisor void' || cannot_write "$run"; fi
		if [ "$r_supervisor" != void ]; then
			decision=own subject=$run
			return 0
		fi
	done
	if [ "$req_retry" ]; then refuse_if_pruned; fi
	return 1
}

# resume_stopwatch counts from the loaded run's payload's start, if that can be told.
# The payload of --login begins later than its process.
resume_stopwatch() {
	if [ "$proc" ] && [ "$decision" = own ] && [ -z "$req_login" ] && [ $((clock - ${r_payload#* })) -gt 0 ]; then
		began=${r_payload#* }
		read_stopwatch 0
	fi
}

# refuse_if_pruned is for a retry that has not found its run among runs. That run can
# only have been pruned if 10 others have ended since the first attempt.
refuse_if_pruned() {
	local count entry
	read_clock || fail unknown "this host's date command does not work"
	count=0
	for entry in $runs; do
		if observe "$jobs/$entry"; then continue; fi
		if ! is_this_boot "$r_boot"; then
			if [ "$clock" -ge 0 ] && [ "$clock" -le "$req_retry" ]; then count=$((count + 1)); fi
		else
			case $r_exit_clock in '' | 0?* | *[!0-9]*) r_exit_clock=$clock ;; esac
			if [ $((clock - r_exit_clock)) -le "$req_retry" ]; then count=$((count + 1)); fi
		fi
	done
	if [ "$count" -ge 10 ]; then fail unknown "run $req_run may have run already, and been pruned by later runs"; fi
}
