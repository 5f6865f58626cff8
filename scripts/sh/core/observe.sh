# Whether a run is live, and its place in a queue.

launcher_up='' supervisor_up='' payload_up='' rebooted=''
beat=''
ahead=''   # an ENTRY for each run that was live before this one
counted='' # "ENTRY=STATE" for each that count_ahead has seen

# observe RUN loads the record, and sets launcher_up, supervisor_up, payload_up,
# rebooted and blind. It succeeds if the run is live.
#
# Before a run is taken for dead, it is made unable to start: a process that is
# about to claim it would otherwise make that answer false.
observe() {
	launcher_up='' supervisor_up='' payload_up='' rebooted='' blind=''
	load_record "$1"
	if [ "$r_exit" ] || [ -z "$r_boot" ]; then return 1; fi
	if ! is_this_boot "$r_boot"; then
		rebooted=1
		recover_success "$1"
		awaits_hook "$1"
		return
	fi
	if [ -z "$r_supervisor" ]; then
		[ "$r_launcher" ] || return 1
		if alive "$r_launcher"; then
			launcher_up=1
			[ "$r_payload" != cancelled ]
			return
		fi
		update_record "$1" 'supervisor void'
	fi
	if alive "$r_supervisor"; then
		supervisor_up=1
	else
		# It may have written its exit since we looked.
		load_record "$1"
		recover_success "$1"
		if awaits_hook "$1"; then return 0; fi
		if [ "$r_exit" ]; then return 1; fi
		if [ -z "$r_payload" ] && [ "${r_supervisor:-void}" != void ]; then update_record "$1" 'payload void'; fi
	fi
	if alive "$r_payload"; then payload_up=1; fi
	if [ -z "$proc$supervisor_up$payload_up" ] && [ "$r_boot" != "$boot" ] && [ "$boot" != / ] && [ "$r_boot" != / ]; then rebooted=1; fi
	[ "$supervisor_up$payload_up" ] && [ "$r_payload" != cancelled ]
}

# awaits_hook RUN is observe for a run with no supervisor. The hook counts as its launcher.
# One that is not awaited must never start the run again.
awaits_hook() {
	if [ "$r_exit" ] || [ -z "$r_hook" ]; then return 1; fi
	if [ -z "$r_stop$r_ending" ] && [ -e "$r_hook" ] && has_started && { [ "$rebooted$r_shutdown" ] || [ "$r_pause" = reboot ]; }; then
		launcher_up=1 r_pause=${r_pause:-resume}
	else
		update_record "$1" "${r_ending:-hook void}" && observe "$1"
	fi
}

# recover_success RUN writes the exit of a --once run whose success is on disk. A
# power cut can take that last line, after it has been reported.
recover_success() {
	if [ "$r_flushed" ] && is_remembered "$1" && [ -z "$r_exit" ]; then
		update_record "$1" "exit 0 $r_flushed"
	fi
}

# read_beat RUN sets beat to the heartbeat's clock. It is overwritten in place, so
# a reader can catch it half way, and then its two numbers differ.
read_beat() {
	local line
	for _ in 1 2 3; do
		beat=
		{ read -r beat line <"$1/heartbeat"; } 2>/dev/null
		case $beat in '' | 0?* | *[!0-9]*) continue ;; esac
		if [ "$line" = "$beat ." ]; then return 0; fi
	done
	beat=
	return 1
}

# read_ahead RUN sets ahead, nearest first.
read_ahead() {
	local line
	ahead=
	{ while read -r line; do ahead="$line $ahead"; done <"$1/ahead"; } 2>/dev/null
}

# count_ahead RUN sets result to how many runs are live before it, and how many of those
# wait. It loads other records, and looks at each run only once in a shell's life.
count_ahead() {
	local entry
	read_ahead "$1"
	set -- 0 0
	for entry in $ahead; do
		case $counted in *" $entry="*) ;; *)
			if ! observe "$jobs/$entry"; then result=ended; elif has_started; then result=started; else result=queued; fi
			counted=" $entry=$result$counted"
			;;
		esac
		case $counted in
		*" $entry=queued"*) set -- $(($1 + 1)) $(($2 + 1)) ;;
		*" $entry=started"*) set -- $(($1 + 1)) "$2" ;;
		esac
	done
	result="$1 $2"
}

# print_ahead RUN is count_ahead for a subshell.
print_ahead() { count_ahead "$1" && echo "$result"; }
