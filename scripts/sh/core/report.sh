# What every call says, whether to a client or to a person.

slept='' # since the last tick

# fail CODE TEXT [HINT]
fail() {
	if [ $# -eq 3 ]; then reply hint "$3"; fi
	reply error "$1 $2"
	exit 125
}

# cannot_write FOLDER explains a write there that failed.
cannot_write() {
	local why
	if [ "$claimed" ] && [ ! -d "$claimed" ]; then fail failed 'another call replaced or removed the run before it started'; fi
	find_nearest "$1"
	if [ ! -w "$result" ]; then
		why='it is read-only, or not writable by this user'
	elif [ ! -d "$result" ]; then
		why="$result is not a folder"
	else
		why='the disk is full, or over quota'
	fi
	fail failed "cannot write in $1: $why" 'fix that, or keep jobs elsewhere with --dir'
}

# find_nearest PATH sets result to the longest start of it that exists.
find_nearest() {
	result=$1
	while [ "$result" ] && [ ! -e "$result" ]; do result=${result%/*}; done
	result=${result:-/}
}

# require_sight ends a call whose last look at the processes failed.
require_sight() {
	if [ "$blind" ]; then fail unknown "this host's processes could not be listed" 'it may be out of processes or memory, or have a broken awk, grep or ps'; fi
}

# sleep_and_tick TIME pauses a call that waits. Now and then it writes, which ends
# the call if its client has gone.
sleep_and_tick() {
	sleep_for "$1"
	if [ "$req_client" ] && [ $((slept = ${slept:-0} + $1)) -ge 200 ]; then
		slept=0
		reply tick || exit 125
	fi
}

# report RUN [tail|always] looks at a run, and tells the client.
report() {
	observe "$1"
	report_observed "$@"
}

# ended_badly is about the run that was observed last.
ended_badly() {
	if [ "$r_exit" ]; then ! has_succeeded; else [ -z "$supervisor_up$launcher_up" ]; fi
}

# last_lines RUN PREFIX [COUNT]
last_lines() {
	local line
	last_bytes $((${3:-1} * 4000)) "$1/log" "$1"/log.*-* 2>/dev/null | LC_ALL=C tr -d '\000' | tail -n "${3:-10}" |
		while IFS= read -r line || [ "$line" ]; do printf '%s%s\n' "$2" "$line"; done
}

# last_bytes COUNT LOG OLDER_PART
last_bytes() {
	if [ -f "$3" ]; then { tail -c "$1" <"$3"; tail -c "$1" <"$2"; } | tail -c "$1"; else tail -c "$1" <"$2"; fi
}
