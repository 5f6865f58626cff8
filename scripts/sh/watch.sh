# The calls that only look: inspect and wait.
# shellcheck disable=SC2034,SC2154

verb_inspect() {
	find_runs || [ -z "$name$run_id" ] || no_job
	for each in $runs; do
		run=$jobs/$each
		report
	done
}

verb_wait() {
	pick_runs
	start_watching
	report
	while goes_on; do rest 10; done
	report
}

# The record is held open, so that its last word can be read even if rm or
# pruning takes the folder between two looks.
start_watching() {
	{ command exec 5<"$run/record"; } 2>/dev/null
	place=unknown polls=0
}

# goes_on succeeds while $run has a supervisor or may get one. It reports the run
# when that moves up in its queue, or starts.
goes_on() {
	observe
	set -- $?
	if [ -z "$r_lines" ] && [ ! -e "$run/record" ]; then
		deleted=$(cat 2>/dev/null <&5)$newline
		return 1
	fi
	[ "$1" -eq 0 ] && [ -n "$supervisor_up$launcher_up" ] || return 1
	if has_started; then
		now_at=started
	elif [ $((polls += 1)) -eq 1 ] || [ $((polls % 10)) -eq 0 ]; then
		now_at=$(count_ahead)
	fi
	if [ "$now_at" != "$place" ]; then
		place=$now_at
		report
	fi
}
