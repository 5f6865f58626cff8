# run --dry-run: a launch's checks and its decision, with nothing written and nothing stopped.

# What a look at a run would have appended to its record.
imagined='' imagined_for=''

verb_preview() {
	open_directory
	if [ "$req_sudo" ]; then check_sudo; fi
	if [ ! -d "$job_dir" ]; then preflight; fi
	require_writable "$host_dir"
	require_self
	decide
	case $decision in
	kept) reply would keep "${subject##*-}" ;;
	skipped) reply would skip "${subject##*-}" ;;
	new)
		if [ -z "$methods" ]; then preflight; fi
		require_writable "$job_dir"
		check_way
		if [ "$req_replaces" ] && [ "$rival" ]; then
			reply would replace "${rival##*-}"
		elif [ "$queued" ]; then
			reply would queue
		else
			reply would start
		fi
		;;
	esac
}

# require_writable FOLDER, which need not exist yet.
require_writable() {
	find_nearest "$1"
	if [ ! -w "$result" ] || [ ! -d "$result" ]; then cannot_write "$1"; fi
}

# imagine_line RUN LINE takes the place of append_record.
imagine_line() {
	if [ "$imagined_for" != "$1" ]; then imagined='' imagined_for=$1; fi
	imagined="$imagined$2 .$newline"
}

# recall_lines RUN adds them to the record that has just been loaded.
recall_lines() {
	if [ "$imagined_for" = "$1" ]; then parse_text "$imagined"; fi
}
