# The host's lock. It costs no fork, and a holder that is killed leaves it free.
#
# Each contender appends a line. The first line whose process lives holds the
# lock, and releases it by emptying the file; the others then append again.
# shellcheck disable=SC2154

# lock fails if the file cannot be written.
lock() {
	identify || fail refused 'this host has neither /proc nor a ps that shows start times, so a job could not be told from another process'
	tries=0
	while [ $((tries += 1)) -le 1500 ]; do
		read_lock
		if [ -z "$listed" ]; then
			{ printf '%s %s\n' "$self" "$boot" >>"$host_dir/lock"; } 2>/dev/null || return 1
			continue
		fi
		# One who seemed dead may have released first. If our line is still there, none did.
		[ -n "$holder" ] || read_lock
		[ -z "$listed" ] || [ -n "$holder" ] || return 0
		nap 5
	done
	fail failed "process ${holder:-unknown} has held $host_dir/lock for over a minute" 'see why it is stuck, and end it'
}

# read_lock sets listed if our line is there, and holder to a live pid before it.
read_lock() {
	listed='' holder=''
	[ -s "$host_dir/lock" ] || return 0
	while read -r contender contender_start contender_boot; do
		if [ "$contender $contender_start" = "$self" ] && [ "$contender_boot" = "$boot" ]; then
			listed=1
			return
		fi
		if [ -z "$holder" ] && this_boot "$contender_boot" && alive "$contender $contender_start"; then
			holder=$contender
		fi
	done <"$host_dir/lock"
}

unlock() { true >"$host_dir/lock"; }
