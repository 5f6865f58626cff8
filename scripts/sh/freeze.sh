# Holding a tree still, so that none of it can fork its way out of a signal.
# shellcheck disable=SC2034,SC2154

rescan() {
	scan_tree
	known=$members
	[ -n "$members" ]
}

# freeze stops the loaded run's processes until no new ones appear, and sets
# members. Signalling a group also reaches one that is too brief to be listed.
freeze() {
	frozen_groups='' frozen='' rounds=0
	while [ $((rounds += 1)) -le 20 ]; do
		read_last_pid
		cursor=$last_pid
		rescan
		frozen_groups=$frozen_groups$groups
		signal_groups STOP "$groups"
		signal STOP
		chase || [ "$members" != "$frozen" ] || return 0
		frozen=$members
	done
}

thaw() {
	signal_groups CONT "$frozen_groups"
	signal CONT
}

signal() {
	for member in $members; do kill -s "$1" "${member%:*}"; done 2>/dev/null
}

# BusyBox takes no "--", which the others need.
signal_groups() {
	for group_id in $2; do kill -s "$1" -- "$group_id" || kill "-$1" "$group_id"; done 2>/dev/null
}

read_last_pid() {
	last_pid=0
	[ -z "$proc" ] || read -r _ _ _ _ last_pid </proc/loadavg
}

# chase looks at every pid given out since cursor, stops those with the run's limit
# mark, and succeeds if there were any. A process that starts its successor and
# exits can slip between two steps of a scan, but not past this: the successor's
# pid is still to come. Nothing here forks, so it catches up, unless the host is so
# busy that a second is not enough.
chase() {
	[ "$proc" ] || return 1
	read_clock
	# shellcheck disable=SC2086
	set -- $r_tree -
	caught='' chase_end=$((clock + 100))
	while read_last_pid && [ "$cursor" -lt "$last_pid" ]; do
		while [ "$cursor" -lt "$last_pid" ]; do
			[ $((cursor % 32)) -ne 0 ] || { read_clock && [ "$clock" -lt "$chase_end" ]; } || break 2
			if has_limit $((cursor += 1)) "$1" && ! is_helper "$cursor" && kill -s STOP "$cursor"; then
				caught=1 frozen_groups="$frozen_groups $cursor"
			fi
		done
	done 2>/dev/null
	# When pids wrap, the next scan has to do.
	[ -n "$caught" ] || [ "$cursor" -gt "$last_pid" ]
}

# has_limit PID MARK
has_limit() {
	[ -e "/proc/$1" ] || return 1
	locks=
	# To the end: if the process goes meanwhile, bash gives the rest to the next read of any file.
	while read -r _ _ resource soft _; do
		[ "$resource" != locks ] || locks=$soft
	done <"/proc/$1/limits"
	[ "$locks" = "$2" ]
}

# is_helper PID. The supervisor's own sleeps, at most two steps down, have the mark too.
is_helper() {
	look_up "$1" || return 0
	[ "$p_parent" != "${r_supervisor% *}" ] || return 0
	[ "$p_parent" != "${r_payload% *}" ] && look_up "$p_parent" && [ "$p_parent" = "${r_supervisor% *}" ]
}
