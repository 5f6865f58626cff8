# Keeping a job's last 10 finished runs, and any that still has a process.
# shellcheck disable=SC2034,SC2154

prune() {
	list_runs "$name"
	# shellcheck disable=SC2086
	set -- $runs
	[ $# -le 10 ] || (
		reverse "$@"
		own_run=$run finished=0 known=''
		for each in $reversed; do
			run=$jobs/$each
			# The run in hand is all but finished, and somebody may be about to ask for it.
			if [ "$run" = "$own_run" ]; then
				finished=$((finished + 1))
			elif ! observe && is_listed && [ $((finished += 1)) -gt 10 ] && ! scan_tree; then
				rm -rf "$run" 2>/dev/null
			fi
		done
	)
}
