# The supervisor: it claims the run, waits for its turn, runs the payload and
# records the exit. Descriptor 3 leads to the launcher, which may have gone.
# shellcheck disable=SC2034,SC2154

supervise() {
	# Caught, not ignored, so that the payload gets the defaults. It shares our
	# process group, and "kill 0" is a common way to tidy up.
	trap 'signalled=1' HUP INT QUIT TERM USR1 USR2
	trap : PIPE
	cd / || exit 125
	take_run || exit 125
	exec 3>&1 </dev/null >/dev/null 2>&1 4>&- 5>&- 6>&- 7>&- 8>&- 9>&-
	wait_for_turn
	keep_beating &
	beater=$!
	# In the foreground, or it would start with SIGINT and SIGQUIT ignored.
	(run_payload)
	conclude_run $?
	kill -s ALRM "$beater"
	# Left behind for even a moment, it would pass for one of the payload's daemons.
	wait "$beater"
	exit 0
}

take_run() {
	identify || return 1
	supervisor=$self
	# Without a session of its own, stop must not take the login's for the job's.
	foreign=- autogroup=- own_cgroup=-
	if [ "$p_session" != "$p_pid" ]; then
		foreign=$p_session
		[ "$method" = nohup ] || { echo 'it is still in the session' && return 1; }
	elif [ "$proc" ] && [ -r /proc/self/autogroup ]; then
		read -r autogroup _ </proc/self/autogroup
	fi
	if [ "$method" = systemd ]; then
		read_cgroup
		[ "${cgroup##*/}" = "$unit" ] || { echo "it is still in $cgroup" && return 1; }
		own_cgroup=$cgroup
	fi
	if ! write_beat 2>/dev/null || ! note supervisor "$self" "$method"; then
		echo "cannot write in $run: the disk is full or read-only"
		return 1
	fi
	[ "$r_supervisor" = "$self" ] && append tree "$limit_mark" "$foreign" "${autogroup:--}" "$own_cgroup"
}

wait_for_turn() {
	if [ "$r_queued" ]; then
		echo queued >&3
		exec 3>/dev/null
	fi
	read_ahead
	until is_my_turn; do
		load
		[ -n "$r_lines" ] || exit 125
		[ -z "$signalled" ] || give_up_turn
		if [ "$r_payload" = cancelled ]; then
			conclude_run -
			exit 0
		fi
		write_beat
		started_at='' was_blocked=$blocked
		if [ "$blocked" = next ] || [ -z "$r_queued" ]; then nap 10; else nap 30; fi
	done
	# The run before has only just started. Let it take its first step first.
	[ "$was_blocked" != behind ] || nap 20
	[ -n "$started_at" ] || started_at=$(date +%s)
	# A shutdown that ends the runs ahead must not start this one, whichever it reaches first.
	[ -z "$signalled$shutdown_ahead" ] || give_up_turn
}

give_up_turn() {
	shield_helpers
	if [ "$shutdown_ahead" ] || is_shutting_down; then note shutdown; fi
	exit 125
}

# A shutdown goes on signalling whatever appears. No payload may start after this.
shield_helpers() { trap '' HUP INT QUIT TERM USR1 USR2; }

# conclude_run CODE
conclude_run() {
	code=$1
	shield_helpers
	load
	has_started || code=-
	if [ -n "$r_stop" ]; then
		[ "$code" = - ] || await_sweep
	elif [ "$signalled" ] && is_shutting_down; then
		# Even a code of 0 is then no success, but a trap's answer to the signal.
		note shutdown
		return
	elif [ "$code" = 0 ]; then
		# Root's supervisor leaves it for the login to read.
		[ "$r_privilege" = user ] || umask 022
		echo "$run_id" >"$job_dir/succeeded.$digest"
	fi
	# A stop prunes for itself, once it has reported the runs.
	[ "$r_stop" = stopped ] || [ "$code" = - ] || prune
	follow_rename
	ended_at=$(date +%s)
	read_clock
	note exit "$code" "$ended_at" "$clock"
}

# The run has not ended until its whole tree has. If whoever began that is gone,
# it falls to us.
await_sweep() {
	while [ -z "$r_swept" ] && alive "$r_stopper"; do
		nap 5
		load
	done
	load
	[ "$r_swept" ] || sweep
}

is_shutting_down() {
	case "$(systemctl is-system-running) $(runlevel)" in stopping* | *' '[06]) ;; *) return 1 ;; esac
}
