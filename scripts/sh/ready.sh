# --ready: waiting for the payload to show that it works.
# shellcheck disable=SC2034,SC2154

# prepare_ready runs just before the payload, which may be long after the launch.
prepare_ready() {
	case $ready_kind in
	file) describe_file >"$run/ready" 2>/dev/null ;;
	port)
		problem="port $ready_value already listens"
		[ -z "$r_queued" ] || ! port_listens || return 1
		;;
	esac
	return 0
}

await_ready() {
	as_root poll_ready
	case $? in
	0) ready=yes && report tail ;;
	2) ready=ended && report tail ;;
	3) ready=timeout && report always ;;
	*) fail failed 'sudo could not run the host program' ;;
	esac
	say ready "$ready"
}

# poll_ready answers 0 when ready, 2 if the run ended badly, and 3 on the timeout.
# A payload that exits with 0 may have left a daemon, which is still waited for.
poll_ready() (
	trap end_probe EXIT
	trap 'exit 125' HUP INT PIPE TERM
	resolve_payload
	start_watching
	while goes_on && ! has_started; do rest 10; done
	read_clock
	began=$clock elapsed=0
	while :; do
		observe
		! ended_badly || exit 2
		! "${ready_kind}_is_ready" || exit 0
		[ "$elapsed" -lt "$start_timeout" ] || exit 3
		rest 10
		elapsed=$((elapsed + 10))
		[ -z "$proc" ] || { read_clock && elapsed=$((clock - began)); }
	done
)

# describe_file prints something that changes whenever the file does. Times alone
# can be too coarse for that, and the clock can be set.
describe_file() {
	from_home "$ready_value" "$workdir"
	printf '%s\n' "$resolved"
	[ -e "$resolved" ] || return 0
	stat -L -c '%i %s %y' "$resolved" || stat -L -f '%i %z %Fm' "$resolved" || ls -dilnL "$resolved"
	find_hasher
	[ ! -f "$resolved" ] || tail -c 4096 "$resolved" | $hasher
}

file_is_ready() {
	from_home "$ready_value" "$workdir"
	[ -e "$resolved" ] || return 1
	before=$(cat "$run/ready" 2>/dev/null)
	case $before$newline in
	"$resolved$newline"*) [ "$(describe_file 2>/dev/null)" != "$before" ] ;;
	# A kept run that was launched to wait for something else.
	*) [ -n "$(find -H "$resolved" -prune -newer "$run/ahead")" ] ;;
	esac
}

log_is_ready() { LC_ALL=C grep -Fq -e "$ready_value" "$run/log"; }

port_is_ready() { port_listens; }

find_port_lister() {
	port_lister=proc
	[ ! -r /proc/net/tcp ] || return 0
	for port_lister in netstat ss; do
		! "$port_lister" -an >/dev/null 2>&1 || return 0
	done
	fail refused 'this host has no way to see which ports listen' 'install netstat or ss, or use --ready cmd:LINE'
}

port_listens() {
	[ -n "$port_lister" ] || find_port_lister
	if [ "$port_lister" = proc ]; then
		grep -qs ":$(printf %04X "$ready_value") [0-9A-F]*:0000 0A " /proc/net/tcp /proc/net/tcp6
	else
		"$port_lister" -an 2>/dev/null | grep '^tcp.*LISTEN' | grep -q "[0-9*]]*[:.]*[:.]${ready_value}[[:space:]]"
	fi
}

# The command runs beside the wait, so that one that hangs hides neither the
# payload's failure nor the timeout.
cmd_is_ready() {
	if [ -z "$probe" ]; then
		quote "$ready_value"
		become "/bin/sh -c $quoted" </dev/null >/dev/null 2>&1 5<&- &
		probe=$!
		nap 2
	fi
	! look_up "$probe" || return 1
	set -- "$probe"
	probe=
	wait "$1"
}

end_probe() {
	[ -n "$probe" ] && look_up "$probe" || return 0
	kill -s STOP "$probe"
	# shellcheck disable=SC2046
	kill -s KILL $(list_processes | LC_ALL=C awk -v top="$probe" '
		/^\/proc\// { split($0, path, "/"); sub(/^.*\) /, ""); parent[path[3]] = $2; next }
		{ parent[$1] = $2 }
		END { for (p in parent) { for (q = p; q in parent && q != top; q = parent[q]); if (q == top) print p } }')
} 2>/dev/null
