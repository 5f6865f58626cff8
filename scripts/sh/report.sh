# Reporting a run to the client.
# shellcheck disable=SC2154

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
