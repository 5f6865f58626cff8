# Ending a run's tree.
# shellcheck disable=SC2034,SC2154

# sweep asks the loaded run's processes to end, kills them after the grace, and
# fails if any is left.
sweep() {
	known=
	freeze
	signal TERM
	thaw
	read_clock
	give_up=$((clock + grace)) waited=0 pause=2
	while [ "$waited" -lt "$grace" ] && { [ -z "$proc" ] || [ "$clock" -lt "$give_up" ]; } && rescan && can_signal; do
		# sudo stops itself when its child is stopped, and may do so after our CONT.
		signal CONT
		nap "$pause"
		waited=$((waited + pause)) pause=$((pause < 20 ? pause * 2 : pause))
		read_clock
	done
	# A process in the kernel's hands can take a while to die.
	for pause in 0 1 2 5 10 20 50 100 100 200; do
		[ "$pause" -eq 0 ] || nap "$pause"
		freeze
		signal KILL
		thaw
		if [ -z "$members" ] || ! can_signal; then break; fi
	done
	[ -z "$members" ] || ! rescan || kill_cgroup
	for member in $members; do note survivor "${member%:*}" "${member#*:}"; done
	note swept
	[ -z "$members" ]
}

can_signal() {
	for member in $members; do
		! kill -0 "${member%:*}" 2>/dev/null || return 0
	done
	return 1
}

# find_cgroup_kill sets cgroup_kill to the file that ends the run's scope, if we may write it.
find_cgroup_kill() {
	case $r_tree in */castoff-*.scope) ;; *) return 1 ;; esac
	for cgroup_kill in /sys/fs/cgroup /sys/fs/cgroup/unified; do
		cgroup_kill=$cgroup_kill${r_tree##* }/cgroup.kill
		[ ! -w "$cgroup_kill" ] || return 0
	done
	return 1
}

# A user's own scope can end even root's processes. It takes the supervisor too.
kill_cgroup() {
	find_cgroup_kill && echo 1 >"$cgroup_kill" || return 0
	for pause in 1 2 5 10 20 50 100; do
		nap "$pause"
		rescan || break
	done
}
