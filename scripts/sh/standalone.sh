# What castoff script adds: with no client, the launcher makes up its own run id,
# times itself, and answers in words. These functions replace the usual ones.
# shellcheck disable=SC2034,SC2154

begin() {
	castoff_upload=0 castoff_password=${CASTOFF_SUDO_PASSWORD-}
	unset CASTOFF_SUDO_PASSWORD CASTOFF_PASSWORD
	run_id=$(od -An -N8 -tx1 /dev/urandom | tr -cd 0-9a-f)
	[ ${#run_id} -eq 16 ] || fail failed 'cannot read /dev/urandom for a run id'
	mark=$run_id
	read_variables
	find_hasher
	key=$({
		echo "$content_hash"
		eval "set -- $environment"
		[ $# -eq 0 ] || printf '%s\000' "$@"
	} | $hasher)
	key=${key%% *}
	quote "$environment"
	castoff_request="$castoff_request${newline}run_id=$run_id mark=$mark environment=$quoted"
}

# read_variables gives each bare name in environment its value on this host.
read_variables() {
	eval "set -- $environment"
	environment=
	for entry; do
		case $entry in *=*) ;; *)
			origin=$entry
			case " $castoff_variables " in *" $entry "*) origin=CASTOFF_ASIDE_$entry ;; esac
			eval "[ \"\${$origin+set}\" ]" || fail refused "the variable $entry is not set on this host" 'export it before the launcher runs'
			eval "entry=\$entry=\$$origin"
			;;
		esac
		quote "$entry"
		environment="$environment${environment:+ }$quoted"
	done
}

say() {
	case $1 in
	warn) tell "$2" ;;
	hint) hint=$2 ;;
	error)
		tell "${2#* }"
		[ -z "$hint" ] || printf 'hint: %s\n' "$hint" >&2
		;;
	esac
}

tell() { printf 'castoff: %s: %s\n' "$name" "$1" >&2; }

report() { :; }

report_observed() { :; }

start_timer() {
	identify
	trap 'fail unknown "no heartbeat in time from run $run_id" "allow more with --start-timeout"' ALRM
	{
		wake_on_alarm
		doze $((start_timeout + settle))
		kill -s ALRM "${self% *}"
	} </dev/null >/dev/null 2>&1 &
	timer=$!
	trap 'kill -s ALRM "$timer" 2>/dev/null' EXIT
}

finish() {
	if [ "$outcome" = skipped ]; then
		printf 'castoff: %s: skipped, succeeded (run %s)\n' "$name" "$succeeded"
		exit 0
	fi
	observe
	name_state
	! has_started || [ "$outcome" = kept ] || outcome=started
	details="run ${run##*-}"
	! has_started || details="$details, pid ${r_payload% *}"
	printf 'castoff: %s: %s, %s (%s, %s)\n' "$name" "$outcome" "$state" "$details" "$r_method"
	if [ "$ready" = timeout ] && [ "$status" -eq 0 ]; then
		left='the job is left running'
		[ -z "$r_exit" ] || left='the payload has ended, and anything that it started is left running'
		tell "not ready in time ($ready_kind:$ready_value); $left"
		status=124
	fi
	[ "$status" -eq 0 ] || last_lines '  | ' | LC_ALL=C tr -d '\001-\010\013-\037\177' >&2
	exit "$status"
}

# name_state sets state, and the exit status that goes with it.
name_state() {
	status=1
	if ! ended_badly; then
		status=0 state=succeeded
		[ -n "$r_exit" ] || state=running
		if ! has_started; then
			place=$(count_ahead)
			state="position $((${place#* } + 1))"
		fi
	elif [ -n "$r_stop" ] || [ "$r_payload" = cancelled ]; then
		state=${r_stop:-stopped}
	elif [ -z "$r_exit" ]; then
		state=lost
	elif [ "$r_exit" = - ]; then
		state=failed
	else
		status=$r_exit state="failed with exit code $r_exit"
	fi
}
