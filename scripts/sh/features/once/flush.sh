# --once: a success counts only when it is on disk, after all that the payload wrote.

complained='' # a trouble that goes on has been named

# flush_success RUN MARKER TIME. The run stays live until that is done, or it is stopped.
flush_success() {
	update_record "$1" flushing
	until try sync_disks; do await_disk "$1" || return; done
	read_clock
	until update_record "$1" "flushed $3 $clock" && [ -z "$r_stop" ] && write_marker "$1" "$2"; do await_disk "$1" || return; done
	# Not every sync takes files.
	until try sync_disks "$1/record" "$2" "$job_dir" || try sync_disks; do await_disk "$1" || return; done
}

# sync_disks [FILE...]
sync_disks() { if has sync; then sync "$@"; else /bin/sync "$@"; fi; }

# await_disk RUN fails if the run has been stopped or deleted.
await_disk() {
	load_record "$1"
	if [ "$r_stop" ] || [ -z "$r_lines" ]; then return 1; fi
	if [ -z "$complained" ]; then log_line "$1" 'the payload has succeeded, but that cannot be saved; trying again' && complained=1; fi
	sleep_for 100
}
