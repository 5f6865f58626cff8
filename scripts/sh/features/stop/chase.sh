# Finding processes by the limit mark, which can be read without a fork.

# Of the runs in trees.
limits=''                  # "LIMIT=ID" words
supervisors='' payloads='' # their pids
mark_of=''                 # the id of the one whose mark was seen last

# has_limit PID says whether it has the limit mark of one of trees, and sets mark_of.
has_limit() {
	local limit label value
	[ -e "/proc/$1" ] || return 1
	limit=
	# To the end: if the process goes meanwhile, bash gives the rest to the next read of any file.
	while read -r _ _ label value _; do
		if [ "$label" = locks ]; then limit=$value; fi
	done <"/proc/$1/limits"
	case $limits in *" $limit="*) ;; *) return 1 ;; esac
	mark_of=${limits#*" $limit="}
	mark_of=${mark_of%% *}
}

# is_helper PID. A supervisor and its helpers, at most two steps down, have the mark too.
is_helper() {
	if is_among "$1" "$payloads"; then return 1; fi
	if is_among "$1" "$supervisors ${self% *}" || ! look_up "$1" || is_among "$p_parent" "$supervisors"; then return 0; fi
	! is_among "$p_parent" "$payloads" && look_up "$p_parent" && is_among "$p_parent" "$supervisors"
}

# came_through_run says that this call has the mark itself, from a server that a run started.
came_through_run() { ! is_among $$ "$supervisors" && has_limit $$; }

# scan_without_forks sets members to as many as can be found so. A tree that has
# taken every process slot can then be ended, after which a scan can run.
scan_without_forks() {
	local member
	# shellcheck disable=SC2086
	set -- $members
	members=
	for member; do
		if look_up "${member%:*}" && [ "${member%:*}:$p_start" = "${member%=*}" ]; then members="$members$member "; fi
	done
	if came_through_run; then return 0; fi
	for member in /proc/[0-9]*; do
		member=${member#/proc/}
		case " $members" in *" $member:"*) continue ;; esac
		if has_limit "$member" && ! is_helper "$member" && look_up "$member"; then members="$members$member:$p_start=$mark_of "; fi
	done
} 2>/dev/null

# read_last_pid sets result to the pid that was given out last.
read_last_pid() {
	result=0
	if [ "$proc" ]; then read -r _ _ _ _ result </proc/loadavg; fi
}

# chase PID looks at every pid given out since, stops those with a run's
# limit mark, adds them to frozen, and succeeds if there were any. A process that
# starts its successor and exits can slip between two steps of a scan, but not past
# this: the successor's pid is still to come. Nothing here forks, so it catches up,
# unless the host is so busy that a second is not enough.
chase() {
	local pid caught until
	# New logins through a server that is spared have the mark too.
	if [ -z "$proc" ] || [ "$spared" ] || { [ "$blind" ] && came_through_run; }; then return 1; fi
	read_clock
	pid=$1 caught='' until=$((clock + 100))
	while read_last_pid && [ "$pid" -lt "$result" ]; do
		while [ "$pid" -lt "$result" ]; do
			if [ $((pid % 32)) -eq 0 ] && read_clock && [ $((clock - until)) -ge 0 ]; then break 2; fi
			if has_limit $((pid += 1)) && ! is_helper "$pid" && kill -s STOP "$pid"; then caught=1 frozen="$frozen $pid"; fi
		done
	done 2>/dev/null
	# When pids wrap, the next scan has to do.
	[ "$caught" ] || [ "$pid" -gt "$result" ]
}
