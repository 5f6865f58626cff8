# Picking the runs that a call is about, and reporting them.
# shellcheck disable=SC2154

# find_runs sets runs to those that the call names, and fails if there are none.
find_runs() {
	runs=
	if [ -z "$name" ]; then list_runs '*'; elif job_exists; then list_runs "$name"; fi
	found=
	for entry in $runs; do
		run=$jobs/$entry
		[ -z "$run_id" ] || [ "${entry##*-}" = "$run_id" ] || continue
		# A heartbeat file, even an empty one, spares us reading the record.
		[ -e "$run/heartbeat" ] || { load && is_listed; } || continue
		found="$found $entry"
	done
	runs=$found
	[ -n "$runs" ]
}

# pick_runs is find_runs for a call that needs one. It sets run to the latest.
pick_runs() {
	find_runs || no_job
	run=$jobs/${runs##* }
}

no_job() {
	[ -z "$run_id" ] || fail no-job "no such run $run_id in $dir" 'castoff status lists the jobs and their runs'
	fail no-job "no such job in $dir" 'castoff status lists the jobs; one launched with --dir needs the same --dir'
}

# report sends the block of $run, in one write. With "tail", and a run that has
# ended badly, or with "always", the last lines of its log go too.
report() {
	observe
	report_observed "$@"
}

report_observed() {
	entry=${run#"$jobs"/}
	block="::$mark:: run ${entry%/*} ${entry##*-}$newline::$mark:: path $run$newline$r_lines"
	[ -z "$launcher_up" ] || add fact launcher
	[ -z "$payload_up" ] || add fact payload
	[ -z "$rebooted" ] || add fact rebooted
	[ -z "$deleted" ] || add fact deleted
	if [ "$supervisor_up" ]; then
		add fact supervisor
		add_beat
	fi
	if [ -n "$supervisor_up$launcher_up" ] && [ -z "$r_payload" ]; then
		add fact ahead "$(count_ahead)"
		add fact now "$(date +%s)"
	fi
	if [ "${1-}" = always ] || { [ "${1-}" = tail ] && ended_badly; }; then
		block=$block$(last_lines "::$mark:: tail ")$newline
	fi
	printf '%s::%s:: end\n' "$block" "$mark"
}

add() { block="$block::$mark:: $*$newline"; }

add_beat() {
	read_beat || return 0
	read_clock
	if [ -z "$proc" ] && [ $((clock - beat)) -gt $((r_heartbeat * 3 / 10)) ] && [ "$r_heartbeat" -le 10000 ]; then
		# This clock is the wall's, and may have been set. The next heartbeat tells.
		nap $((r_heartbeat / 10 + 50))
		read_beat || return 0
		read_clock
	fi
	add fact beat "$beat" $((clock > beat ? clock - beat : 0))
}

# ended_badly is about the run that was observed last.
ended_badly() {
	if [ -n "$r_exit" ]; then [ "$r_exit" != 0 ] || [ -n "$r_stop" ]; else [ -z "$supervisor_up$launcher_up" ]; fi
}

# last_lines PREFIX
last_lines() {
	tail -c 4000 "$run/log" 2>/dev/null | LC_ALL=C tr -d '\000' | tail -n 10 |
		while IFS= read -r line || [ -n "$line" ]; do printf '%s%s\n' "$1" "$line"; done
}
