# A launch, from the checks to the answer.
# shellcheck disable=SC2034,SC2154

verb_launch() {
	trap abandon EXIT
	trap 'exit 125' HUP INT PIPE TERM
	check_sudo
	# What is kept or skipped need not be able to start again.
	[ -d "$job_dir" ] || preflight
	while :; do
		make_directory
		lock || cannot_write "$host_dir"
		decide
		[ "$decision" != new ] || [ -z "$methods" ] || claim
		unlock
		case $decision in
		new) if [ -z "$methods" ]; then preflight; else start && break; fi ;;
		skipped) skip && return ;;
		own) await_start || never_started && break ;;
		# The other launch may yet fail, and then this one starts the job.
		kept) ! await_start || break ;;
		esac
	done
	outcome=queued
	! has_started || outcome=started
	[ "$decision" != kept ] || outcome=kept
	claimed=
	report_observed tail
	say outcome "$outcome" "${run##*-}"
	[ -z "$ready_kind" ] || await_ready
}

preflight() {
	for tool in awk grep; do
		has "$tool" || fail refused "this host has no $tool, without which a job could not be stopped" "install $tool"
	done
	[ "$ready_kind" != port ] || find_port_lister
	choose_methods
	as_root check_payload || fail failed 'sudo could not run the host program'
}

make_directory() {
	[ ! -d "$jobs" ] || return 0
	existed=
	[ ! -e "$dir" ] || existed=1
	mkdir -p "$jobs" 2>/dev/null || cannot_write "$dir"
	# Someone else may have made it since we looked.
	# shellcheck disable=SC3067
	[ "$existed" ] || [ -O "$dir" ] || check_directory
}

skip() {
	outcome=skipped
	for run in "$job_dir"/*-"$succeeded"; do
		[ ! -d "$run" ] || report
	done
	say outcome skipped "$succeeded"
}

start() {
	deliver
	[ "$if_running" != replace ] || replace
	[ "$ready_kind" != port ] || [ "$queued" ] || ! port_listens ||
		fail refused "port $ready_value already listens, so it could not show that this job is ready${replaced:+; the run that this one was to replace has been stopped}" \
			'stop what holds the port (with castoff stop, if an earlier run left it), or choose another'
	for method in $methods; do
		last_method=
		[ "$method" != "${methods##* }" ] || last_method=1
		[ "$method" = "${methods%% *}" ] || refuse_if_killed
		unit=castoff-$run_id-$$.scope
		as_root detach
		[ $? -ne 125 ] || exit 125
		load
		[ -z "$r_supervisor" ] || break
	done
	[ -n "$r_supervisor" ] || note supervisor void
	await_start || never_started
}

# await_start succeeds once the run's heartbeat has been read, and its payload has
# started or is queued. A payload that has already ended gets its exit recorded.
await_start() {
	while observe && [ -n "$supervisor_up$launcher_up" ]; do
		if [ "$supervisor_up" ] && read_beat; then
			[ -z "$payload_up" ] || return 0
			[ -z "$r_queued" ] || [ -n "$r_payload" ] || return 0
		fi
		rest 2
	done
	has_started
}

never_started() {
	[ -n "$r_lines" ] || fail unknown "$run was deleted during the launch"
	if [ -n "$r_stop" ] || [ "$r_payload" = cancelled ]; then fail failed 'the run was stopped before its payload started'; fi
	[ -n "$r_supervisor" ] || fail unknown "the supervisor has not answered, and $run cannot be written"
	fail failed "the supervisor ended before it started the payload$(last_lines ': ' | tail -n 1)"
}

# abandon removes a run that this launch claimed and no supervisor has. An empty
# unit means that none was ever started.
abandon() {
	[ -n "$claimed" ] || return 0
	run=$claimed
	load
	[ -n "$r_supervisor" ] || note supervisor void
	if [ "$r_supervisor" = void ] || [ -z "$unit" ]; then rm -rf "$run"; fi
}
