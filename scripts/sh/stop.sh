# The calls that end runs: stop and cancel, and a launch's replace.
# shellcheck disable=SC2034,SC2154

verb_cancel() {
	pick_runs
	cancel_run
	report
}

# cancel_run succeeds if $run was waiting, and now never starts.
cancel_run() {
	observe && [ -z "$r_payload" ] || return 1
	note payload cancelled || cannot_write "$run"
	[ "$r_payload" = cancelled ] || return 1
	[ -n "$r_supervisor" ] || note supervisor void
	return 0
}

verb_stop() {
	pick_runs
	check_sudo
	as_root stop_runs || fail failed 'sudo could not run the host program'
}

replace() {
	runs=
	for entry in $ahead; do
		[ "${entry%/*}" != "$name" ] || runs="$runs $entry"
	done
	[ -n "$runs" ] || return 0
	say busy $((grace / 100 + 15))
	as_root stop_runs || fail failed 'sudo could not run the host program'
	run=$claimed replaced=1
}

# stop_runs stops all of runs side by side, so that they share one grace.
stop_runs() {
	# shellcheck disable=SC2086
	reverse $runs
	# From the back, so that no queued run takes a place that we free.
	cancelled=
	for each in $reversed; do
		run=$jobs/$each
		! cancel_run || cancelled="$cancelled $each "
	done
	stoppers=
	for each in $runs; do
		run=$jobs/$each
		stop_run </dev/null >/dev/null 2>&1 &
		stoppers="$stoppers $!:$each"
	done
	touched='' worst=0 left=''
	for stopper in $stoppers; do
		wait "${stopper%%:*}"
		result=$?
		run=$jobs/${stopper#*:}
		case $cancelled in *" ${stopper#*:} "*) ;; *) [ "$result" -ne 10 ] || continue ;; esac
		touched=1
		[ "$verb" != stop ] || report
		case $result in 0 | 10) ;; *) list_survivors ;; esac
	done
	[ "$verb" != stop ] || [ "$touched" ] || report
	prune
	case $worst in
	0) ;;
	12) fail refused 'the payload runs as root, so stopping it needs --sudo' 'repeat the command with --sudo' ;;
	11)
		[ "$uid" = 0 ] || fail failed "some processes survive:${left:- unknown}; if they are root's, stopping them needs --sudo" 'repeat the command with --sudo'
		fail failed "some processes survive SIGKILL:${left:- unknown}" 'they may be stuck on a disk or a network mount'
		;;
	*) fail failed "the stop broke off with exit code $worst, and processes may survive" 'repeat the command' ;;
	esac
}

list_survivors() {
	worst=$result
	load
	for member in $r_survivors; do
		case "$left " in *" ${member%:*} "*) ;; *) ! alive "${member%:*} ${member#*:}" || left="$left ${member%:*}" ;; esac
	done
}

# stop_run answers 0 if it ended something, 10 if there was nothing to end, 11 if
# some processes survive, and 12 if it lacks the privilege to begin. A shell that
# dies of an error gives none of these.
stop_run() {
	# A client that leaves must not leave the tree frozen.
	trap '' HUP INT PIPE TERM
	known=
	if observe; then
		if [ "$payload_up" ] && ! kill -0 "${r_payload% *}" && alive "$r_payload"; then
			[ "$r_privilege" != root ] && find_cgroup_kill || return 12
		fi
		identify
		note stop stopped "$self"
	elif ! has_leftovers; then
		[ "$r_payload" != cancelled ] || end_supervisor
		return 10
	fi
	sweep
	set -- $?
	alive "$r_payload" || end_supervisor
	[ "$1" -eq 0 ] || return 11
}

has_leftovers() {
	may_have_processes || return 1
	read_last_pid
	cursor=$last_pid
	scan_tree || chase
}

# end_supervisor gives it time to record the exit, and kills one that is stuck.
end_supervisor() {
	this_boot "$r_boot" || return 0
	for pause in 1 1 2 2 4 5 5 10 10 20 40 100 100 200 500; do
		alive "$r_supervisor" || return 0
		kill -s CONT "${r_supervisor% *}"
		nap "$pause"
	done
	load
	# It may be waiting for another stop, with a longer grace.
	! alive "$r_supervisor" || kill -s KILL "${r_supervisor% *}"
}
