# Removing a job, or one run.
# shellcheck disable=SC2034,SC2154

verb_remove() {
	job_exists || no_job
	check_sudo
	# If the disk is too full for the lock, no launch can take it either.
	locked=
	! lock || locked=1
	find_runs || [ -z "$run_id" ] || no_job
	as_root remove_runs || fail failed 'sudo could not run the host program'
	[ -z "$locked" ] || unlock
	[ -n "$runs" ] || no_job
}

remove_runs() {
	for each in $runs; do
		run=$jobs/$each
		! observe || fail refused "the job is live (run ${each##*-})" 'stop it first, with castoff stop'
		! scan_tree || fail refused "run ${each##*-} has ended, but left live processes (such as ${members%%:*})" 'stop them first, with castoff stop'
	done
	if [ -z "$run_id" ]; then
		delete "$job_dir"
		return
	fi
	for each in $runs; do delete "$jobs/$each"; done
	for file in "$job_dir"/succeeded.*; do
		if [ -f "$file" ] && read -r line <"$file" && [ "$line" = "$run_id" ]; then delete "$file"; fi
	done
}

# What the payload made goes first, so that a job that cannot be removed keeps its records.
delete() {
	for target in "$1"/files "$1"/*/files "$1"; do
		[ -e "$target" ] || continue
		rm -rf "$target" 2>/dev/null || { chmod -R u+rwX "$target" 2>/dev/null; answer=$(rm -rf "$target" 2>&1); } ||
			fail failed "cannot remove $target: ${answer##*: }" "if the payload left root's files there, use --sudo"
	done
}
