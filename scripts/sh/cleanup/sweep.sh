# Ending the processes of runs.

frozen='' # the groups, and single pids, that freeze has stopped
asked=''  # the members that were asked to end

# record_stop RUN 'CAUSE PROCESS'. If that cannot be written, the supervisor goes first:
# it would take a payload's exit with 0, in answer to the signal, for a success.
record_stop() {
	update_record "$1" "stop $2"
	if [ -z "$r_stop$r_exit" ] && has_started && alive "$r_supervisor" && [ -z "$blind" ]; then kill -s KILL "${r_supervisor% *}"; fi
}

# sweep RUN ends the loaded run's processes, and fails unless it has seen that none is left.
sweep() {
	clear_trees
	add_tree "$1"
	sweep_trees && record_sweep "$1" && [ -z "$members" ]
}

# sweep_trees asks their processes to end, and kills them after the grace. It sets members
# to those that are left, and asked. It fails, with blind set, if it could not look.
sweep_trees() {
	end_members
	if [ "$members" ] && scan_trees; then kill_cgroups; fi
	[ -z "$blind" ]
}

# end_members is the part of that which leaves the supervisors alive.
end_members() {
	local delay
	freeze
	asked=$members
	signal_members TERM
	thaw
	await_grace
	# A process in the kernel's hands can take a while to die.
	for delay in 0 1 2 5 10 20 50 100 100 200; do
		if [ "$delay" -gt 0 ]; then sleep_for "$delay"; fi
		freeze
		signal_members KILL
		thaw
		if [ -z "$blind" ] && ! can_signal; then break; fi
	done
}

# record_sweep RUN
record_sweep() {
	local survivor
	for survivor in $members; do
		case $survivor in *"=${1##*-}") survivor=${survivor%=*} ;; *) continue ;; esac
		update_record "$1" "survivor ${survivor%:*} ${survivor#*:}"
	done
	update_record "$1" swept || :
}

# await_grace returns when the grace is over, or nothing is left to wait for.
await_grace() {
	local until waited pause
	read_clock
	until=$((clock + req_grace)) waited=0 pause=2
	while [ "$waited" -lt "$req_grace" ]; do
		scan_trees
		if [ -z "$blind" ] && ! can_signal; then break; fi
		# sudo stops itself when its child is stopped, and may do so after our CONT.
		signal_members CONT
		sleep_for "$pause"
		waited=$((waited + pause)) pause=$((pause < 20 ? pause * 2 : pause))
		if [ "$proc" ] && read_clock && [ $((clock - until)) -ge 0 ]; then break; fi
	done
}

can_signal() {
	local member
	for member in $members; do
		if kill -0 "${member%:*}" 2>/dev/null; then return 0; fi
	done
	return 1
}

# find_cgroup_kill CGROUP sets result to the file that ends that scope, if we may write it.
find_cgroup_kill() {
	case $1 in */castoff-*.scope) ;; *) return 1 ;; esac
	for result in /sys/fs/cgroup /sys/fs/cgroup/unified; do
		result=$result$1/cgroup.kill
		if [ -w "$result" ]; then return 0; fi
	done
	return 1
}

# A user's own scope can end even root's processes. It takes the supervisor too.
kill_cgroups() {
	local killed each_tree pause
	killed=
	for each_tree in $trees; do
		if [ -z "$spared" ] && has_members "${each_tree%%,*}" && find_cgroup_kill "${each_tree##*,}" && echo 1 >"$result"; then killed=1; fi
	done
	for pause in ${killed:+1 2 5 10 20 50 100}; do
		sleep_for "$pause"
		scan_trees || break
	done
}

# freeze stops the processes of trees until no new ones appear, and sets members and
# frozen. Signalling a group also reaches one that is too brief to be listed.
freeze() {
	local before rounds since
	frozen='' before='' rounds=0
	while [ $((rounds += 1)) -le 20 ]; do
		if [ "$req_stops" ]; then read_last_pid && since=$result; fi
		scan_trees
		frozen=$frozen$groups
		signal_groups STOP "$groups"
		signal_members STOP
		if [ "$req_stops" ] && chase "$since"; then before=-; fi
		if [ "$members" = "$before" ]; then return 0; fi
		before=$members
	done
}

thaw() {
	signal_groups CONT "$frozen"
	signal_members CONT
	frozen=
}

# signal_members SIGNAL
signal_members() {
	local member
	for member in $members; do kill -s "$1" "${member%:*}"; done 2>/dev/null
}

# signal_groups SIGNAL 'ID...'. BusyBox takes no "--", which the others need.
signal_groups() {
	local word
	for word in $2; do kill -s "$1" -- "$word" || kill "-$1" "$word"; done 2>/dev/null
}
