# How a run ended, and the last that it said.
# shellcheck disable=SC2154

# ended_badly is about the run that was observed last.
ended_badly() {
	if [ -n "$r_exit" ]; then [ "$r_exit" != 0 ] || [ -n "$r_stop" ]; else [ -z "$supervisor_up$launcher_up" ]; fi
}

# last_lines PREFIX
last_lines() {
	tail -c 4000 "$run/log" 2>/dev/null | LC_ALL=C tr -d '\000' | tail -n 10 |
		while IFS= read -r line || [ -n "$line" ]; do printf '%s%s\n' "$1" "$line"; done
}
