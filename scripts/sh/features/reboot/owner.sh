# --reboots: the functions that as_owner runs, in a shell of the job directory's owner.

# serve_root FUNCTION ARGUMENT... is that shell's entry point.
serve_root() {
	local errand
	read_system
	job_dir=${public%/*} jobs=${public%/*/*} host_dir=${public%/*/*/*} dir=${public%/*/*/*/*/*}
	errand=$1
	shift
	follow_rename
	"$errand" "$public" "$@"
}

# judge_run RUN answers 10 to go on, 11 for a stop that was cut short, and 12 for any other end.
judge_run() {
	load_record "$1"
	while [ "$r_stop" ] && [ -z "$r_swept" ] && alive "$r_stopper"; do
		sleep_for 10
		load_record "$1"
	done
	load_record "$1"
	if [ "$r_stop" ] && [ -z "$r_swept" ]; then return 11; fi
	if [ "$r_hook" ] && [ -z "$r_stop$r_ending$r_exit" ]; then return 10; fi
	return 12
}

# has_jobs_folder RUN is true even if the run has been removed.
has_jobs_folder() { [ -d "$jobs" ]; }

# claim_start RUN LINE
claim_start() { update_record "$1" "$2" && [ -z "$r_stop" ] && case $2 in *" $r_payload "*) ;; *) return 1 ;; esac }

# claim_boot RUN LINE
claim_boot() { update_record "$1" "$2" && [ "$r_boot" = "$boot" ]; }

# take_file RUN NAME reads descriptor 7. Of an output, one byte more than the limit is enough.
take_file() { [ ! -d "$1" ] || { cd "$1" && head -c 65537 <&7 >"$2.$$" && mv -f "$2.$$" "$2"; }; }

# take_results RUN reads descriptor 7.
take_results() { [ ! -d "$1" ] || { rm -rf "$1/results" && mkdir "$1/results" && tar -C "$1/results" -xpf - <&7; }; }

# disown_results RUN FOLDER leaves no part of a copy to be taken for the whole.
disown_results() {
	rm -rf "$1/results" && mkdir "$1/results"
	log_line "$1" "the results could not be copied to the disk of $dir, which may be full; root has them in $2"
}

# relay_for_root RUN
relay_for_root() {
	exec 5>>"$1/log"
	relay_log "$1"
}

# await_for_root RUN RELAY SUPERVISOR
await_for_root() {
	relay=$2 supervisor=$3
	await_relay "$1"
}

# record_ending RUN 'CODE TIME CLOCK'. A run that has been deleted needs none.
record_ending() {
	if update_record "$1" "ending $2"; then
		sync
		if [ "${2%% *}" = 0 ] && [ -z "$r_stop" ]; then write_marker "$1" "$job_dir/succeeded.$r_digest"; fi
		if [ "$r_stop" != stopped ]; then prune "$1"; fi
	elif [ "$r_lines" ]; then
		return 1
	fi
	sync || :
}

# record_exit RUN 'CODE TIME CLOCK'
record_exit() {
	sync
	update_record "$1" "exit $2"
}

# void_hook RUN
void_hook() {
	update_record "$1" 'hook void'
	sync
}
