# Starting the supervisor outside the session, and hearing from it.
# shellcheck disable=SC2154

# Nothing here uses "&", which would leave the payload with signals ignored.
detach() { spawn 2>&1 | listen; }

# The request, which may hold secrets, goes by standard input. The program is too
# long for that to be free, and goes by the environment.
spawn() {
	export CASTOFF_PROGRAM="$castoff_program" CASTOFF_MARK="$run_id"
	# A second mark for stop, which outlasts a cleared environment: the limit on
	# file locks, which Linux does not enforce. dash calls it -w.
	limit_mark=$((0x1${run_id%?????????}))
	# shellcheck disable=SC3045
	[ -z "$proc" ] || { ulimit -S -x "$limit_mark" || ulimit -S -w "$limit_mark"; } 2>/dev/null
	set -- sh -s castoff-supervisor "$name" "$run_id"
	if [ "$method" = systemd ]; then
		set -- systemd-run "--$scope" --scope --quiet "--unit=$unit" "--description=castoff job $name" "$@"
		[ "$scope" = system ] || export XDG_RUNTIME_DIR="${XDG_RUNTIME_DIR:-/run/user/$uid}"
	fi
	pack
	leave_session "$@" <<-EOF
		{
		eval "\$CASTOFF_PROGRAM"
		unset CASTOFF_PROGRAM
		$castoff_request
		$context
		limit_mark=$limit_mark started_at=$created
		supervise
		}
	EOF
}

# leave_session COMMAND... replaces this shell with one that forks COMMAND into a
# session of its own, and exits. None of them needs nohup(1) itself, which would
# leave SIGHUP ignored: the launcher stays until the supervisor has answered.
leave_session() {
	# The first makes the second a group leader, which must fork. BusyBox has no -f.
	if [ "$method" != nohup ] && has setsid; then exec setsid setsid "$@"; fi
	find_forker
	# shellcheck disable=SC2016
	case $forker in
	perl) PERL_BADLANG=0 exec perl -MPOSIX=setsid -e 'exit if fork // die "fork: $!\n"; setsid; exec @ARGV or die "$ARGV[0]: $!\n"' -- "$@" ;;
	daemon) exec daemon "$@" ;;
	python3)
		exec python3 -Ic 'import os, signal as s, sys; os.fork() and os._exit(0); os.setsid(); [s.signal(n, s.SIG_DFL) for n in (s.SIGPIPE, s.SIGXFSZ)]; os.execvp(sys.argv[1], sys.argv[1:])' "$@"
		;;
	# Only a process group of its own, which a hang-up does not reach.
	bash) exec bash -c 'set -m; "$@" <&0 &' bash "$@" ;;
	esac
}

# listen returns when the payload has started and settled, or the run is queued,
# or the supervisor has gone. Other lines are somebody's complaint.
listen() {
	start_timer
	awaited=2 trouble=''
	[ "$settle" -gt 0 ] || awaited=1
	while IFS= read -r word; do
		case $word in
		queued) return 0 ;;
		# An interrupted client can then tell the truth without waiting for the rest.
		started) [ $((awaited -= 1)) -eq 0 ] || report ;;
		settled) awaited=$((awaited - 1)) ;;
		*) trouble="${trouble:+$trouble; }$word" ;;
		esac
		[ "$awaited" -gt 0 ] || return 0
	done
	load
	[ -z "$r_supervisor" ] || return 0
	trouble="the supervisor did not start with $method: ${trouble:-it ended without a word}"
	if [ -z "$last_method" ]; then
		say warn "$trouble"
		return
	fi
	note supervisor void
	[ "${r_supervisor:-void}" != void ] || fail failed "$trouble"
}

# The client times the wait for a heartbeat. A standalone launcher replaces this.
start_timer() { :; }
