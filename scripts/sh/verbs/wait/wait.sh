# Watching one run until it ends.

place=''       # its place in its queue, as last reported
polls=''       # how often it has been looked at
last_record='' # its record, once its folder has been deleted

verb_wait() {
	local run
	pick_runs
	run=$result
	start_watching "$run"
	report "$run"
	while goes_on "$run"; do
		sleep_and_tick 10
		report_silence "$run"
	done
	report "$run" tail
}

# start_watching RUN holds the record open, so that its last word can be read even
# if rm or pruning takes the folder between two looks.
start_watching() {
	# Tried first, since a failed exec ends the shell. "command exec" would crash macOS's.
	if true <"$1/record"; then exec 5<"$1/record"; fi 2>/dev/null
	place=unknown polls=0
}

# goes_on RUN succeeds while it has a supervisor or may get one. It sets last_record if the folder has gone.
goes_on() {
	if ! observe "$1"; then
		if [ "$req_watches" ] && [ -z "$r_lines" ] && [ ! -e "$1/record" ]; then last_record=$(cat 2>/dev/null <&5)$newline; fi
		return 1
	fi
	[ "$supervisor_up$launcher_up" ] || return 1
	if [ "$req_client" ]; then report_progress "$1"; fi
	return 0
}

# report_progress RUN reports it when it moves up in its queue, starts or pauses.
report_progress() {
	local before
	before=$place
	if has_started; then
		place="$r_payload $r_pause $launcher_up"
		# Each new line tells what the reboot waits for.
		if [ "$r_pause" = reboot ]; then place="$place ${#r_lines}"; fi
	elif [ $((polls += 1)) -eq 1 ] || [ $((polls % 10)) -eq 0 ]; then
		place=$(print_ahead "$1")
	fi
	if [ "$place" != "$before" ]; then report "$1"; fi
}
