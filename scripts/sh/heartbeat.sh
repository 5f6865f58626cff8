# The supervisor's second process, which keeps time while the first waits for the
# payload: the heartbeat, the end of --settle, and --time-limit. SIGALRM ends it.
# shellcheck disable=SC2034,SC2154

write_beat() {
	read_clock
	printf '%s %s .\n' "$clock" "$clock" 1<>"$run/heartbeat"
}

keep_beating() {
	trap '' HUP INT QUIT USR1 USR2 PIPE
	# TERM only makes it look up. A stop sends it when the supervisor has gone.
	trap : TERM
	wake_on_alarm
	read_clock
	began=$clock elapsed=0
	[ "$settle" -gt 0 ] || exec 3>&-
	[ "$time_limit" -gt 0 ] || time_limit=
	while :; do
		step=$heartbeat
		[ "$settle" -le 0 ] || [ "$settle" -gt "$step" ] || step=$settle
		[ -z "$time_limit" ] || [ $((time_limit - elapsed)) -gt "$step" ] || step=$((time_limit - elapsed))
		doze "$step" || step=0
		load
		if [ -n "$r_exit" ] || ! alive "$supervisor"; then exit 0; fi
		# A supervisor that is frozen would not record the exit, and must show as stalled.
		if [ "$p_state" = T ]; then read_clock; else write_beat; fi
		if [ "$settle" -gt 0 ] && [ $((settle -= step)) -le 0 ]; then
			echo settled >&3
			exec 3>&-
		fi
		# The wall clock can be set, so without /proc the pauses are added up.
		if [ "$proc" ]; then elapsed=$((clock - began)); else elapsed=$((elapsed + step)); fi
		if [ -n "$time_limit" ] && [ "$elapsed" -ge "$time_limit" ]; then
			time_limit=
			time_out 3>&- &
		fi
		[ -z "$proc" ] || follow_rename
	done
}

wake_on_alarm() {
	sleeper='' alarmed=''
	trap 'alarmed=1; [ -z "$sleeper" ] || kill -s KILL "$sleeper"' ALRM
}

# doze TIME is a nap that SIGALRM cuts short. The shell then exits, leaving no
# sleep behind. It fails if another signal woke it.
doze() {
	in_seconds "$1"
	[ -z "$whole_seconds" ] || seconds=$((($1 + 99) / 100))
	sleep "$seconds" 3>&- &
	sleeper=$!
	[ -z "$alarmed" ] || kill -s KILL "$sleeper"
	wait "$sleeper"
	set -- "$1" $?
	if [ "$2" -gt 128 ] && look_up "$sleeper"; then
		kill -s KILL "$sleeper"
		wait "$sleeper"
	fi
	sleeper=
	[ -z "$alarmed" ] || exit 0
	[ "$2" -eq 1 ] && [ -z "$whole_seconds" ] || return "$2"
	whole_seconds=1
	doze "$1"
}

time_out() {
	trap '' TERM
	identify
	note stop timed_out "$self"
	[ -n "$r_exit" ] || sweep
}

# A payload may rename its host and reboot it, and then only this link leads back.
follow_rename() {
	read_host_key
	link_host_key
}
