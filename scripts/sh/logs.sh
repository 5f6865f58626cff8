# Sending a run's log.
# shellcheck disable=SC2154

verb_logs() {
	pick_runs
	latest=$run
	for each in $runs; do
		run=$jobs/$each
		if observe && has_started; then latest=$run; fi
	done
	run=$latest
	start_watching
	report
	[ -r "$run/log" ] || [ -n "$launcher_up" ] || fail failed "cannot read $run/log"
	[ -z "$tail_lines" ] || seek_tail
	# Even an empty piece tells the client where to go on from.
	say data "$offset"
	send_log
	[ "$follow" ] || return 0
	while goes_on; do
		rest 15
		send_log
	done
	send_log
	report
}

# read_size. BusyBox's wc would read the whole file.
read_size() {
	size=$(exec ls -lndL "$run/log" 2>/dev/null) || return 1
	set -f
	# shellcheck disable=SC2086
	set -- $size
	set +f
	size=$5
}

# seek_tail sets offset to the start of the last lines. If the log grows too fast
# to be measured twice alike, it is read from its start.
seek_tail() {
	for _ in 1 2 3; do
		read_size || return 0
		offset=$size
		length=$(tail -n "$tail_lines" "$run/log" | wc -c)
		read_size
		if [ "$size" = "$offset" ]; then
			offset=$((size - length))
			return
		fi
	done
	offset=$((size - $(head -c "$size" "$run/log" | tail -n "$tail_lines" | wc -c)))
}

# A piece runs to wherever the log has grown by then. The client drops the overlap.
send_log() {
	read_size || return 0
	if [ "$size" -lt "$offset" ]; then
		say truncated
		offset=0
	fi
	[ "$size" -gt "$offset" ] || return 0
	say data "$offset"
	if [ "$offset" -eq 0 ]; then cat "$run/log"; else tail -c "+$((offset + 1))" "$run/log"; fi ||
		[ ! -e "$run/log" ] || fail failed "cannot read $run/log"
	say tick
	offset=$size
}
