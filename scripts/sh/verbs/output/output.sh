# The call that only reports the run whose outputs and results are meant.

# verb_values sets subject: the running run, else the latest. A run that has been pruned
# counts if the call names it, or if the job has no other.
verb_values() {
	open_directory
	job_exists || no_job
	find_runs "$req_name" || find_retained || no_job
	pick_running
	subject=$result
	report "$subject"
}
