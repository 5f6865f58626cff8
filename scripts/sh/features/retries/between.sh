# Keeping an attempt apart from the one before.

# end_attempt RUN ends the loaded run's processes, and fails unless it has seen that none is left.
end_attempt() {
	if scan_tree "$1" || [ "$blind" ]; then end_members; fi
	if [ "$members" ]; then scan_trees; fi
	[ -z "$members$blind" ]
}

# require_attempt_ended RUN tries again, and fails the run rather than have two attempts at work.
require_attempt_ended() {
	load_record "$1"
	if end_attempt "$1"; then return 0; fi
	await_relay "$1"
	log_line "$1" "there is no retry, since the failed attempt's processes could not be ended${members:+ (such as ${members%%:*})}"
	update_record "$1" 'failure start'
	return 1
}

# separate_output RUN shows the client where a later attempt's lines begin. It sets problem.
separate_output() {
	if [ -z "$again" ] || [ ! -s "$1/output" ]; then return 0; fi
	problem="cannot write $1/output"
	if [ "$attempt" = 1 ]; then result=reboot; else result=retry; fi
	printf '\n# castoff: %s\n' "$result" >>"$1/output"
}
