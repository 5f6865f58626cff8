# Queues. A run lists, in its file "ahead", the runs that were live when it was
# claimed. They can only leave, so each run can judge its own turn.
# shellcheck disable=SC2154

read_ahead() {
	ahead=
	{ while read -r entry; do ahead="$entry $ahead"; done <"$run/ahead"; } 2>/dev/null
}

# count_ahead prints how many runs are live before $run, and how many of those wait.
count_ahead() {
	read_ahead
	live_count=0 waiting_count=0
	for entry in $ahead; do
		run=$jobs/$entry
		observe || continue
		live_count=$((live_count + 1))
		has_started || waiting_count=$((waiting_count + 1))
	done
	echo "$live_count $waiting_count"
}

# is_my_turn drops the runs that have ended from ahead. It stops at the first
# reason to wait, so that a long queue costs each run little.
is_my_turn() {
	own_run=$run still='' taken=0 blocked=''
	for entry in $ahead; do
		if [ -z "$blocked" ]; then
			run=$jobs/$entry
			if ! observe; then
				shutdown_ahead=$shutdown_ahead$r_shutdown
				continue
			fi
			taken=$((taken + 1))
			if ! has_started; then
				blocked=behind
			elif [ "${entry%/*}" = "$name" ] || [ "$taken" -ge "$slots" ]; then
				blocked=next
			fi
		fi
		still="$still $entry"
	done
	ahead=$still run=$own_run
	[ -z "$blocked" ]
}
