# Sparing the server that a call came in through, which a job may have restarted.

# rule_to_spare sets result to the step that leaves out the server through which this call
# came in. That is the highest of our ancestors that is a run's: one with a server's name,
# or else any daemon. What its logins have left behind has SSH_CONNECTION, and no mark but the limit.
rule_to_spare() {
	result='for (p = self; p in start && steps++ < 1000; p = parent[p]) if (p in ours) {
			if (name[p] ~ /^.(sshd|dropbear|tailscaled)/) server = p
			if (session[p] != session[self]) daemon = p
			if (p == payload[ours[p]] || p == supervisor[ours[p]]) within = 1
		}
		if (!server && !within) server = daemon
		if (server) for (p in ours) if (p == server || ours[p] == ours[server] && p in login && !(p in marked)) outside[p] = 1'
}
