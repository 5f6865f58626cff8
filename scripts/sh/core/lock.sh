# The host's lock. It costs no fork, and a holder that is killed leaves it free.
#
# Each contender appends a line. The first line whose process lives holds the
# lock, and releases it by emptying the file; the others then append again.

# lock sets self, and fails if the file cannot be written.
lock() {
	local tries holder
	require_self
	tries=0 holder=''
	while [ $((tries += 1)) -le 1500 ]; do
		if ! read_lock; then
			{ printf '%s %s\n' "$self" "$boot" >>"$host_dir/lock"; } 2>/dev/null || return 1
			continue
		fi
		# One who seemed dead may have released first. If our line is still there, none did.
		if [ -z "$result" ] && read_lock && [ -z "$result" ]; then return 0; fi
		holder=$result
		sleep_for 5
	done
	fail failed "process ${holder:-unknown} has held $host_dir/lock for over a minute" 'see why it is stuck, and end it'
}

require_self() {
	identify || fail refused 'this host has neither /proc nor a ps that shows start times, so a job could not be told from another process'
}

# read_lock succeeds if our line is there, and sets result to a live pid before it.
read_lock() {
	local pid start value
	result=
	[ -s "$host_dir/lock" ] || return 1
	while read -r pid start value; do
		if [ "$pid $start $value" = "$self $boot" ]; then return 0; fi
		if [ -z "$result" ] && is_this_boot "$value" && alive "$pid $start"; then result=$pid; fi
	done <"$host_dir/lock"
	return 1
}

unlock() { true >"$host_dir/lock"; }
