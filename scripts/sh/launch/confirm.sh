# Seeing a run start, and stay up.

# confirm_start RUN leaves it observed, once it is queued or has been watched for --settle.
confirm_start() {
	local pause
	await_start "$1" || never_started "$1"
	if [ "$req_settle" -eq 0 ] || [ "$r_queued$r_exit" ]; then return 0; fi
	# An interrupted client can then tell the truth without waiting for the rest.
	if [ "$req_client" ]; then report_observed "$1"; fi
	start_stopwatch
	if [ "$req_client" ]; then resume_stopwatch; fi
	while [ "$elapsed" -lt "$req_settle" ] && [ "$supervisor_up" ] && [ "$r_pause" != reboot ]; do
		pause=$((elapsed < 12 ? elapsed * 2 + 3 : 25))
		pause=$((pause < req_settle - elapsed ? pause : req_settle - elapsed))
		sleep_and_tick "$pause"
		read_stopwatch "$pause"
		observe "$1"
	done
	await_start "$1" || never_started "$1"
}

# await_start RUN succeeds once its heartbeat has been read, and its payload has
# started or is queued. A payload that has already ended gets its exit recorded.
await_start() {
	start_stopwatch
	while observe "$1" && [ "$supervisor_up$launcher_up" ]; do
		if [ "$r_pause" ]; then return 0; fi
		if [ "$supervisor_up" ] && read_beat "$1"; then
			if [ "$payload_up" ] && [ ! -s "$1/starting" ]; then return 0; fi
			if [ "$r_queued" ] && [ -z "$r_payload" ]; then return 0; fi
			# It has exited with 0, and the disk may take minutes.
			if [ "$r_flushing" ] && [ "$elapsed" -gt 500 ]; then return 0; fi
		fi
		if [ "$elapsed" -gt "$req_start_timeout" ]; then time_out_launch "$1"; fi
		sleep_and_tick 2
		read_stopwatch 2
	done
	has_started && [ "$r_exit" != - ] && [ ! -s "$1/starting" ]
}

# time_out_launch RUN
time_out_launch() { fail unknown "run ${1##*-} was not confirmed in time" 'allow more with --start-timeout'; }

# never_started RUN
never_started() {
	[ "$r_lines" ] || fail unknown "$1 was deleted during the launch"
	if [ "$payload_up" ]; then fail unknown 'the supervisor has gone, and the payload may yet start'; fi
	if [ "$r_stop" ] || [ "$r_payload" = cancelled ]; then fail failed 'the run was replaced or stopped before its payload started'; fi
	[ "$r_supervisor" ] || fail unknown "the supervisor has not answered, and $1 cannot be written"
	fail failed "the supervisor ended before it started the payload$(last_lines "$1" ': ' | tail -n 1)"
}
