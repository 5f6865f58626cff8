# The calls that end runs: stop and cancel. A launch that replaces uses stop_runs too.

verb_stop() {
	pick_runs
	set -- "$runs" "$result"
	if [ "$req_sudo" ]; then check_sudo; fi
	as_root stop_runs "$1" "$2" || fail failed 'sudo could not run the host program'
	remove_stray_hooks "$1" || reply warn 'its boot hook will start nothing, and removes itself at the next boot; --sudo removes it now'
}

verb_cancel() {
	local run
	pick_runs
	run=$result
	# Its supervisor may be in a long pause.
	if cancel_run "$run" && alive "$r_supervisor"; then kill -s CONT "${r_supervisor% *}" 2>/dev/null; fi
	report "$run"
}

# cancel_run RUN succeeds if it was waiting, and now never starts.
cancel_run() {
	if ! observe "$1" || [ "$r_payload" ]; then return 1; fi
	update_record "$1" 'payload cancelled' || cannot_write "$1"
	[ "$r_payload" = cancelled ] || return 1
	if [ -z "$r_supervisor" ]; then update_record "$1" 'supervisor void'; fi
	return 0
}

# stop_runs 'ENTRY...' [LATEST] stops them together, so that they share one grace. Given
# the latest RUN, it reports those that it has dealt with, or else that one.
stop_runs() {
	local touched left stopped answer code
	# From the back, so that no queued run takes a place that we free.
	# shellcheck disable=SC2086
	reverse $1
	touched='' left=''
	for stopped in $result; do
		if cancel_run "$jobs/$stopped"; then touched="$touched $stopped"; fi
	done
	answer=$(end_runs "$1" </dev/null 2>/dev/null)
	code=$?
	if [ "${2-}" ]; then find_products "$1"; fi
	for stopped in $1; do
		is_among "$stopped" "$touched $answer $producers" || continue
		touched="$touched $stopped"
		if [ "${2-}" ]; then report "$jobs/$stopped"; fi
		list_survivors "$jobs/$stopped"
		left=$left$result
	done
	if [ "${2-}" ] && [ -z "$touched" ]; then report "$2"; fi
	case $answer in *spared=[0-9]*) name_spared "${answer##*=}" ;; esac
	try prune "$jobs/$stopped"
	case $code in
	10) if [ "$products" ]; then fail refused "${products#; }" 'they may be its product, such as a database that it restarted; to end them too, add --daemons. A plain rm leaves them running'; fi ;;
	12) refuse_roots ;;
	13) blind=1 && require_sight ;;
	11)
		[ "$uid" = 0 ] || fail failed "some processes survive:${left:- unknown}; if they are root's, stopping them needs --sudo" 'repeat the command with --sudo'
		fail failed "some processes survive SIGKILL:${left:- unknown}" 'they may be stuck on a disk or a network mount'
		;;
	*) fail failed "the stop failed with exit code $code, and processes may survive" 'repeat the command' ;;
	esac
}

refuse_roots() { fail refused 'the payload runs as root, so stopping it needs --sudo' 'repeat the command with --sudo'; }

# list_survivors RUN sets result to their pids.
list_survivors() {
	local member
	load_record "$1"
	result=
	for member in $r_survivors; do
		case "$result " in *" ${member%:*} "*) continue ;; esac
		if alive "${member%:*} ${member#*:}"; then result="$result ${member%:*}"; fi
	done
}

# name_spared PID
name_spared() {
	name_process "$1"
	reply warn "spared ${result:-server} (pid $1) and its logins: the job started it, but this call came in through it"
}
