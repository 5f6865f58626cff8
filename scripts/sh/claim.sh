# Deciding, under the lock, whether a launch starts anything, and claiming its run.
# shellcheck disable=SC2034,SC2154

# decide sets decision to own, kept or skipped, with run; or to new, with ahead.
decide() {
	[ ! -d "$job_dir" ] || job_exists ||
		fail refused "this host's disk takes $name for the name of another job, which differs in letter case"
	read_digest
	decision=new number=100000000 ahead='' same='' rival='' succeeded='' taken=0 queued=''
	list_runs "$name"
	for each in $runs; do
		run=$jobs/$each
		weigh_run
		[ "$decision" = new ] || return 0
	done
	if [ "$once" ] && [ -e "$job_dir/succeeded.$digest" ]; then
		read -r succeeded <"$job_dir/succeeded.$digest"
		succeeded=${succeeded:-$run_id}
	fi
	if [ "$once" ] && [ -n "$succeeded" ] && [ -z "$same" ]; then
		decision=skipped
	elif [ -n "$same" ] && { [ "$if_running" = keep ] || { [ "$once" ] && [ "$if_running" != fail ]; }; }; then
		decision=kept run=$same
	elif [ -n "$rival" ] && [ "$if_running" = keep ]; then
		fail refused "a different request is already live under this name (run $rival)" 'use --if-running replace or queue, or another --name'
	elif [ -n "$rival" ] && [ "$if_running" = fail ]; then
		fail refused "the job is already live (run $rival), and --if-running is fail" 'wait for it, or stop it'
	else
		[ -z "$rival" ] || [ "$if_running" = replace ] || queued=1
		[ -z "$group" ] || weigh_group
	fi
}

weigh_run() {
	# Numbers carry a leading 1, or the shell would read them as octal.
	count=1${each#*/}
	count=${count%%-*}
	case $count in *[!0-9]*) ;; ?????????) [ "$count" -le "$number" ] || number=$count ;; esac
	load
	if [ "${each##*-}" = "$run_id" ] && [ -n "$r_launcher" ]; then
		# An earlier attempt at this launch may be stuck on its dead connection.
		[ -n "$r_supervisor" ] || note supervisor void || cannot_write "$run"
		[ "$r_supervisor" = void ] || decision=own
	fi
	if observe; then
		ahead=$ahead$each$newline
		rival=${each##*-}
		[ "$r_digest" != "$digest" ] || [ -n "$r_stop" ] || same=$run
	elif is_damaged && scan_tree; then
		fail refused "run ${each##*-} still has processes (such as ${members%%:*}), but its record is damaged" 'stop them first, with castoff stop'
	elif [ "$r_supervisor" = void ] || ! is_listed; then
		rm -rf "$run"
	elif [ "$r_exit $r_digest" = "0 $digest" ] && [ -z "$r_stop" ]; then
		succeeded=${each##*-}
	fi
}

weigh_group() {
	list_runs '*'
	for each in $runs; do
		run=$jobs/$each
		observe || continue
		[ "$r_group" = "$group" ] || continue
		[ "${each%/*}" != "$name" ] || [ "$if_running" != replace ] || continue
		[ "$r_slots" = "$slots" ] ||
			fail refused "the group $group is live with $r_slots slots, not $slots" "use --slots $r_slots, or wait until the group is empty"
		[ "${each%/*}" = "$name" ] || ahead=$ahead$each$newline
		taken=$((taken + 1))
		[ -z "$r_queued" ] || has_started || queued=1
	done
	[ "$taken" -lt "$slots" ] || queued=1
}

# read_digest sets salt and digest.
read_digest() {
	stored_salt=
	{ read -r stored_salt <"$job_dir/salt"; } 2>/dev/null || stored_salt=
	[ "${stored_salt:-$run_id}" != "$salt" ] || return 0
	salt=${stored_salt:-$run_id}
	name_workdir
	if [ "$salt" = "$run_id" ] && [ -n "$first_digest" ] && [ -z "$elsewhere" ]; then
		digest=$first_digest
		return
	fi
	find_hasher
	# shellcheck disable=SC2086
	digest=$(exec $hasher <<-EOF
		$salt $key${elsewhere:+ $elsewhere}
	EOF
	)
	digest=${digest%% *}
	[ ${#digest} -eq 64 ] || fail failed "$hasher does not work on this host"
}

# name_workdir sets elsewhere to the working folder, however it was spelt, or to
# nothing if that is the home.
name_workdir() {
	elsewhere=
	[ -n "$cwd" ] || return 0
	from_home "$cwd"
	elsewhere=$resolved
	{ cd "$resolved" && elsewhere=$PWD && cd "$home" && [ "$elsewhere" = "$PWD" ] && elsewhere=; } 2>/dev/null
}

find_hasher() {
	for hasher in sha256sum 'sha256 -q' 'shasum -a 256' 'openssl dgst -sha256 -r'; do
		! has "${hasher%% *}" || return 0
	done
	fail refused 'this host has no way to compare requests' 'install sha256sum, shasum or openssl'
}

# claim makes the run, and sets run and claimed.
claim() {
	number=$((number + 1))
	run=$job_dir/${number#1}-$run_id
	mkdir -p "$run/script" "$run/files" 2>/dev/null || cannot_write "$job_dir"
	claimed=$run
	created=$(exec date +%s)
	privilege=user
	[ -z "$use_sudo" ] || privilege=root
	{
		{ [ -s "$dir/format" ] || echo 1 >"$dir/format"; } &&
			{ same_boot "$host_dir" || echo "$boot" >"$host_dir/boot"; } &&
			{ [ -n "$stored_salt" ] || echo "$salt" >"$job_dir/salt"; } &&
			printf %s "$ahead" >"$run/ahead" && true >"$run/log" &&
			printf '%s .\n' "created $created $boot" "request $digest ${heartbeat}0 $privilege" \
				${group:+"group $group $slots"} ${queued:+queued} "launcher $self" >"$run/record" &&
			true >"$run/heartbeat"
	} 2>/dev/null || cannot_write "$job_dir"
}
