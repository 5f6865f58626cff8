# The part of a stop that signals processes.

# ENTRY words.
live_runs='' ended_runs='' swept_runs=''
roots_runs='' # live, and out of our reach

# end_runs 'ENTRY...' is a subshell's. It prints those that were live or had processes, and
# "spared=PID". It answers 10 if nothing is left, 11 if some processes survive, 12 if it lacks
# the privilege for a run, and 13 if it could not look. A shell that dies of an error gives none of these.
end_runs() {
	# Neither a client that leaves nor an error may leave a tree frozen.
	trap '' HUP INT PIPE TERM
	trap thaw EXIT
	sort_runs "$1"
	read_last_pid
	set -- "$1" "$result"
	if scan_trees || { [ "$trees" ] && chase "$2"; } || { [ "$live_runs" ] && [ -z "$blind" ]; }; then
		sweep_runs
	fi
	# A run that nothing could be done about is not recorded as stopped.
	if [ "$blind" ]; then set -- "$1" 13; elif [ "$members" ]; then set -- "$1" 11; else set -- "$1" 10; fi
	printf '%s spared=%s' "$swept_runs $roots_runs" "$spared"
	if [ "$2" != 13 ]; then end_supervisors "$1"; fi
	if [ "$roots_runs" ]; then return 12; fi
	return "$2"
}

# sort_runs 'ENTRY...' sets live_runs, ended_runs and roots_runs, and trees to those of the first two.
sort_runs() {
	local entry
	live_runs='' ended_runs='' roots_runs='' swept_runs=''
	clear_trees
	for entry in $1; do
		if ! observe "$jobs/$entry"; then
			if is_exempt; then continue; fi
			ended_runs="$ended_runs $entry"
		elif is_out_of_reach; then
			roots_runs="$roots_runs $entry"
			continue
		else
			live_runs="$live_runs $entry"
		fi
		add_tree "$jobs/$entry"
	done
}

# is_exempt says that this call leaves the loaded run's processes alone.
is_exempt() { [ -z "$req_daemons" ] && left_product; }

# is_out_of_reach says that we may not end the payload of the run that was observed last.
is_out_of_reach() {
	if [ -z "$payload_up" ] || kill -0 "${r_payload% *}" || ! alive "$r_payload"; then return 1; fi
	[ "$r_privilege" = root ] || ! find_cgroup_kill "${r_tree##* }"
}

# sweep_runs sets swept_runs to live_runs, and those of ended_runs that had processes.
sweep_runs() {
	local found chosen entry
	found=$members chosen=''
	identify
	# Until its stop is recorded, a run may start another attempt.
	clear_trees
	for entry in $live_runs $ended_runs; do
		if is_among "$entry" "$live_runs"; then record_stop "$jobs/$entry" "stopped $self"; else load_record "$jobs/$entry"; fi
		# It has succeeded since it was sorted.
		if is_exempt; then continue; fi
		chosen="$chosen $entry"
		add_tree "$jobs/$entry"
	done
	sweep_trees
	for entry in $chosen; do
		case "$live_runs $found$asked$members" in *" $entry "* | *"=${entry##*-} "*) ;; *) continue ;; esac
		swept_runs="$swept_runs $entry"
		if [ -z "$blind" ]; then record_sweep "$jobs/$entry"; fi
	done
}

# end_supervisors 'ENTRY...' is for those that were cancelled, or whose payload has been ended.
end_supervisors() {
	local entry
	for entry in $1; do
		load_record "$jobs/$entry"
		if [ "$r_payload" = cancelled ] || { is_among "$entry" "$swept_runs" && ! alive "$r_payload"; }; then end_supervisor "$jobs/$entry"; fi
	done
}

# end_supervisor RUN gives it time to record the exit, and kills one that is stuck.
end_supervisor() {
	local pause
	is_this_boot "$r_boot" || return 0
	# A boot hook is about to become it.
	r_supervisor=${r_supervisor:-$r_launcher}
	for pause in 1 1 2 2 4 5 5 10 10 20 40 100 100 200 500; do
		alive "$r_supervisor" || return 0
		kill -s CONT "${r_supervisor% *}"
		# On Linux, a helper that it forked during a brief freeze gets the STOP and misses the CONT.
		signal_groups CONT "-${r_supervisor% *}"
		sleep_for "$pause"
	done
	load_record "$1"
	# It may be waiting for another stop, with a longer grace.
	if alive "$r_supervisor" && [ -z "$blind" ]; then kill -s KILL "${r_supervisor% *}"; fi
}
