# --ready port:N.

port_lister='' # proc, netstat or ss

# find_port_lister sets port_lister, looking only once.
find_port_lister() {
	if [ "$port_lister" ]; then return 0; fi
	for port_lister in proc netstat ss; do
		if [ "$port_lister" = proc ]; then [ -r /proc/net/tcp ]; else "$port_lister" -an >/dev/null 2>&1; fi && return 0
	done
	port_lister=
	return 1
}

# look_at_port sets result to "listens" or "free", and fails if it cannot tell.
look_at_port() {
	find_port_lister || return 1
	if [ "$port_lister" = proc ]; then
		# Each file gets a count. The last is there to show that grep got so far.
		result=$(exec grep -cs ":$(printf %04X "$req_ready_value") [0-9A-F]*:0000 0A " /proc/net/tcp /proc/net/tcp6 /proc/uptime)
	else
		result=$("$port_lister" -an 2>/dev/null) && [ "$result" ] || return 1
		# netstat has the state after the address, and ss before it.
		set -- "[0-9*]]*[:.]*[:.]${req_ready_value}[[:space:]]"
		result=:$(printf '%s\n' "$result" | grep -c -e "^tcp.*$1.*LISTEN" -e "^tcp *LISTEN.*$1")
	fi
	case $result in *:[1-9]*) result=listens ;; :0 | *uptime:0) result=free ;; *) return 1 ;; esac
}

# port_is_free sets problem.
port_is_free() {
	problem="cannot tell whether port $req_ready_value listens"
	look_at_port || return 1
	problem="port $req_ready_value already listens"
	[ "$result" = free ]
}
