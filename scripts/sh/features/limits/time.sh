# --time-limit and --idle-limit, which the timekeeper keeps.

timekeeper=''  # its pid, once a limit has passed
enforcer=''    # the pid of the shell that then ends the tree
log_seen=''    # how the log looked last
quiet_since='' # the stopwatch's time when that changed
idle=''        # the stop line's last words, once --idle-limit has passed

# enforce_limit RUN sees to it that the loaded run's tree is being ended, or has been.
# It sets enforcer.
enforce_limit() {
	if [ "$r_swept" ] || is_child "$enforcer" "$timekeeper"; then return 0; fi
	# The payload has ended in time, and its log or its writes are being flushed.
	if has_started && [ -z "$r_pause" ] && ! alive "$r_payload"; then return 0; fi
	identify
	timekeeper=${self% *}
	# With no process to be had, the heartbeat has to wait. The supervisor must not.
	try start_enforcer "$1" || time_out "$1" '0 0'
}

start_enforcer() {
	(
		trap '' TERM
		trap thaw EXIT
		identify
		time_out "$1" "$self"
	) &
	enforcer=$!
}

# time_out RUN STOPPER
time_out() {
	record_stop "$1" "timed_out $2$idle"
	if [ "$r_exit" ]; then return 0; fi
	# The limit needs no files. find_members finds a payload that has no pid.
	if ! has_started; then r_boot=$boot r_supervisor=$supervisor r_tree=" $tree" r_payload='0 0'; fi
	sweep "$1"
}

# watch_idleness RUN sets idle once the loaded run's payload has been silent for too long.
# A log that could not be measured is not known to be silent.
watch_idleness() {
	if ! alive "$r_payload"; then
		log_seen=
	elif try ask_log_end "$1" && [ "$result" ]; then
		if [ "$r_payload $result" != "$log_seen" ]; then log_seen="$r_payload $result" quiet_since=$elapsed; fi
		if [ $((elapsed - quiet_since)) -ge "$req_idle_limit" ]; then idle=" idle $req_idle_limit"; fi
	fi
}

ask_log_end() { if [ "$vault" ]; then result=$(as_owner print_log_end); else result=$(print_log_end "$1"); fi; }
