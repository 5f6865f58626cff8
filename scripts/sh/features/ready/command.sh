# --ready cmd:LINE. The command runs beside the wait, so that one that hangs hides
# neither the payload's failure nor the timeout.

probe='' # its pid

# probe_succeeds RUN sets probe while the command runs.
probe_succeeds() {
	if [ -z "$probe" ]; then
		quote "$req_ready_value"
		become "$1" "/bin/sh -c $result" </dev/null >/dev/null 2>&1 5<&- &
		probe=$!
		sleep_for 2
	fi
	look_up "$probe"
	[ $? -eq 1 ] || return 1
	set -- "$probe"
	probe=
	wait "$1"
}

end_probe() {
	if [ -z "$probe" ] || ! look_up "$probe"; then return 0; fi
	kill -s STOP "$probe"
	# shellcheck disable=SC2046
	kill -s KILL "$probe" $(list_processes | LC_ALL=C awk -v top="$probe" '
		/^\/proc\/[0-9]/ { split($0, path, "/"); sub(/^.*\) /, ""); parent[path[3]] = $2; next }
		NF == 5 { parent[$1] = $2 }
		END { for (p in parent) { for (q = p; q in parent && q != top; q = parent[q]); if (q == top) print p } }')
} 2>/dev/null
