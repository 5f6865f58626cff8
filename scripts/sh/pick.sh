# Picking the runs that a call is about.
# shellcheck disable=SC2154

# find_runs sets runs to those that the call names, and fails if there are none.
find_runs() {
	runs=
	if [ -z "$name" ]; then list_runs '*'; elif job_exists; then list_runs "$name"; fi
	found=
	for entry in $runs; do
		run=$jobs/$entry
		[ -z "$run_id" ] || [ "${entry##*-}" = "$run_id" ] || continue
		# A heartbeat file, even an empty one, spares us reading the record.
		[ -e "$run/heartbeat" ] || { load && is_listed; } || continue
		found="$found $entry"
	done
	runs=$found
	[ -n "$runs" ]
}

# pick_runs is find_runs for a call that needs one. It sets run to the latest.
pick_runs() {
	find_runs || no_job
	run=$jobs/${runs##* }
}

no_job() {
	[ -z "$run_id" ] || fail no-job "no such run $run_id in $dir" 'castoff status lists the jobs and their runs'
	fail no-job "no such job in $dir" 'castoff status lists the jobs; one launched with --dir needs the same --dir'
}
