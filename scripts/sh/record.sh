# A run's record, and what follows from it.
# shellcheck disable=SC2034,SC2154

# load reads the record of $run into r_*.
load() {
	r_lines='' r_torn='' r_boot='' r_digest='' r_heartbeat='' r_privilege='' r_group='' r_slots='' r_queued=''
	r_launcher='' r_supervisor='' r_method='' r_tree='' r_payload='' r_stop='' r_stopper='' r_survivors=''
	r_swept='' r_shutdown='' r_exit='' r_exit_clock=''
	if [ "$deleted" ]; then
		parse_record <<-EOF
			$deleted
		EOF
	else
		{ parse_record <"$run/record"; } 2>/dev/null
	fi
}

parse_record() {
	while IFS= read -r line; do
		case $line in *[*?[]*) continue ;; ?*' .') line=${line% .} ;; *) continue ;; esac
		r_lines="$r_lines::$mark:: record $line$newline"
		# shellcheck disable=SC2086
		set -- $line '' '' '' ''
		case $1 in
		created) r_boot=${r_boot:-$3} ;;
		request) [ -n "$r_digest" ] || r_digest=$2 r_heartbeat=$3 r_privilege=$4 ;;
		group) [ -n "$r_group" ] || r_group=$2 r_slots=$3 ;;
		queued) r_queued=1 ;;
		launcher) r_launcher=${r_launcher:-$2 $3} ;;
		supervisor) [ -n "$r_supervisor" ] || r_supervisor=$2${3:+ $3} r_method=$4 ;;
		tree) r_tree=${r_tree:-${line#tree}} ;;
		payload) r_payload=${r_payload:-$2${3:+ $3}} ;;
		stop) [ -n "$r_stop$r_exit" ] || r_stop=$2 r_stopper="$3 $4" ;;
		survivor) r_survivors="$r_survivors $2:$3" ;;
		swept) r_swept=1 ;;
		shutdown) r_shutdown=1 ;;
		exit) [ -n "$r_exit" ] || r_exit=$2 r_exit_clock=$4 ;;
		esac
	done
	[ -z "$line" ] || r_torn=$newline
}

# note WORD... appends a line, and loads the record to show whose claim came first.
note() {
	load
	[ -n "$r_lines" ] || return 1
	append "$@"
	set -- $?
	load
	return "$1"
}

# append WORD... is for a record that has just been loaded, and a line that claims nothing.
append() { { printf '%s%s .\n' "$r_torn" "$*" >>"$run/record"; } 2>/dev/null; }

# is_listed says that the loaded run is past the moment of its making.
is_listed() { [ -n "$r_launcher" ] || [ -e "$run/heartbeat" ]; }

# has_started says that the loaded run's payload was started.
has_started() { case $r_payload in [0-9]*) ;; *) return 1 ;; esac }

# observe loads the record, and sets launcher_up, supervisor_up, payload_up and
# rebooted. It succeeds if the run is live.
#
# Before a run is taken for dead, it is made unable to start: a process that is
# about to claim it would otherwise make that answer false.
observe() {
	launcher_up='' supervisor_up='' payload_up='' rebooted=''
	load
	[ -z "$r_exit" ] && [ -n "$r_boot" ] || return 1
	if ! this_boot "$r_boot"; then
		rebooted=1
		return 1
	fi
	if [ -z "$r_supervisor" ]; then
		[ -n "$r_launcher" ] || return 1
		if alive "$r_launcher"; then
			launcher_up=1
			[ "$r_payload" != cancelled ]
			return
		fi
		note supervisor void
	fi
	if alive "$r_supervisor"; then
		supervisor_up=1
	else
		# It may have written its exit since we looked.
		load
		[ -z "$r_exit" ] || return 1
		[ -n "$r_payload" ] || [ "${r_supervisor:-void}" = void ] || note payload void
	fi
	! alive "$r_payload" || payload_up=1
	[ -n "$supervisor_up$payload_up" ] && [ "$r_payload" != cancelled ]
}

# read_beat sets beat to the heartbeat's clock. It is overwritten in place, so a
# reader can catch it half way, and then its two numbers differ.
read_beat() {
	for _ in 1 2 3; do
		beat=
		{ read -r beat copy ending <"$run/heartbeat"; } 2>/dev/null
		case $beat in '' | 0?* | *[!0-9]*) ;; *) [ "$copy $ending" != "$beat ." ] || return 0 ;; esac
	done
	beat=
	return 1
}
