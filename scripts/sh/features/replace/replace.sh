# --if-running replace.

rivals='' # an ENTRY for each run to be replaced

# require_reach sets rivals, and refuses if one of them could not be stopped.
require_reach() {
	local each
	rivals=
	for each in $ahead; do
		[ "${each%/*}" = "$req_name" ] || continue
		rivals="$rivals $each"
		if [ -z "$req_sudo" ] && observe "$jobs/$each" && is_out_of_reach 2>/dev/null; then refuse_roots; fi
	done
}

replace_runs() {
	reply busy $((req_grace / 100 + 15))
	as_root stop_runs "$rivals" || fail failed 'sudo could not run the host program'
}

# rivals_hold_port 'ENTRY...' answers 10 if it can see a listener that is none of those runs'.
rivals_hold_port() {
	local held listener
	[ "$proc" ] || return 0
	clear_trees
	for listener in $1; do
		load_record "$jobs/$listener"
		add_tree "$jobs/$listener"
	done
	scan_trees
	require_sight
	set --
	for listener in $members; do set -- "$@" "/proc/${listener%:*}/fd/"; done
	held=$(LC_ALL=C ls -ln /proc/self/fd/ "$@" 2>&1)
	# A process that has changed its user hides its files.
	case $held in *'Permission denied'* | *'not permitted'*) return 0 ;; esac
	# shellcheck disable=SC2013
	for listener in $(grep -Ehs "$req_port_in_proc" /proc/net/tcp /proc/net/tcp6 | awk '{ print $10 }'); do
		case $held in *"socket:[$listener]"*) ;; *) return 10 ;; esac
	done
}
