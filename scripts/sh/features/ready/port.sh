# --ready port:N and port:ADDRESS:N. The client sends patterns for the listeners that count.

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
		result=$(exec grep -Ecs "$req_port_in_proc" /proc/net/tcp /proc/net/tcp6 /proc/uptime)
	else
		result=$("$port_lister" -an 2>/dev/null) && [ "$result" ] || return 1
		# netstat has the state after the address, and ss before it.
		result=:$(printf '%s\n' "$result" | grep -Ec -e "^tcp.*$req_port_in_list.*LISTEN" -e "^tcp *LISTEN.*$req_port_in_list")
	fi
	case $result in *:[1-9]*) result=listens ;; :0 | *uptime:0) result=free ;; *) return 1 ;; esac
}

# port_is_free sets problem.
port_is_free() {
	problem="cannot tell whether port $req_ready_value listens"
	look_at_port || return 1
	problem="port $req_ready_value${req_ready_address:+ of $req_ready_address} already listens"
	[ "$result" = free ]
}

# check_port refuses unless the port is free, or will be once the runs to be replaced have been stopped.
check_port() {
	if port_is_free; then return 0; fi
	if [ "$req_replaces" ] && [ "$rivals" ] && [ "$result" = listens ]; then
		if as_root rivals_hold_port "$rivals"; then return 0; fi
		refuse_port '; nothing has been stopped, since the listener is not of the run to be replaced'
	fi
	refuse_port ''
}

# refuse_port END_OF_TEXT
refuse_port() {
	fail refused "$problem, so it could not show that this job is ready$1" \
		'stop what holds the port (with castoff stop --daemons, if an earlier run left it), choose another, or name one address as port:ADDRESS:N'
}
