# Deciding, under the lock, whether a launch starts anything, and making its run.
# docs/protocol.md has the decision as a table.

decision='' # new, own, kept or skipped
subject=''  # the RUN that the launch answers for
claimed=''  # that RUN, while it is this launch's to remove
number=''   # of the job's latest run, with a 1 in front
queued=''   # the new run has to wait for a place
salt=''     # the job's
digest=''   # the request's

# decide sets decision to own, kept or skipped, with subject; or to new, with
# number, ahead and queued.
decide() {
	local same rival succeeded each
	if [ -d "$job_dir" ] && ! job_exists; then
		fail refused "this host's disk takes $req_name for the name of another job, which differs in letter case"
	fi
	read_digest
	if [ "$req_client" ] && find_own_run; then return; fi
	decision=new number=100000000 ahead='' queued='' same='' rival='' succeeded=''
	list_runs "$req_name"
	for each in $runs; do
		weigh_run "$jobs/$each"
		case $result in
		same | other) ahead=$ahead$each$newline rival=${each##*-} ;;
		succeeded) succeeded=${each##*-} ;;
		esac
		if [ "$result" = same ]; then same=$jobs/$each; fi
	done
	if [ -e "$job_dir/succeeded.$digest" ]; then
		if read_marker "$job_dir/succeeded.$digest"; then succeeded=$result; else succeeded=; fi
	fi
	if [ "$same" ]; then
		case $req_if_running,$req_once in keep,* | queue,1 | replace,1) decision=kept subject=$same && return ;; esac
	elif [ "$req_once" ] && [ "$succeeded" ]; then
		# The run, or what pruning has left of it. If there is neither, the pattern ends in its id.
		for subject in "$job_dir"/*-"$succeeded"; do decision=skipped; done
		return
	fi
	case ${rival:+$req_if_running} in
	keep) fail refused "a different request is already live under this name (run $rival)" 'use --if-running replace or queue, or another --name' ;;
	fail) fail refused "the job is already live (run $rival), and --if-running is fail" 'wait for it, or stop it' ;;
	queue) queued=1 ;;
	esac
	if [ "$req_group" ]; then weigh_group; fi
}

# weigh_run RUN raises number, clears away a run that came to nothing, and sets
# result to what the run is to this launch:
#   same, other  live, with the same request or with another
#   succeeded    ended well, with the same request
weigh_run() {
	local count
	# Numbers carry a leading 1, or the shell would read them as octal.
	count=1${1##*/}
	count=${count%%-*}
	case $count in *[!0-9]*) ;; ?????????) number=$((count > number ? count : number)) ;; esac
	if observe "$1"; then
		require_sight
		if [ "$r_digest" = "$digest" ] && [ -z "$r_stop" ]; then result=same; else result=other; fi
		return
	fi
	if is_damaged "$1" && scan_tree "$1"; then
		fail refused "run ${1##*-} still has processes (such as ${members%%:*}), but its record is damaged" 'stop them first, with castoff stop'
	fi
	require_sight
	result=
	if [ "$r_supervisor" = void ] && is_this_boot "$r_boot" && alive "$r_launcher"; then
		# Its launcher has yet to read what became of it, and will remove it. Until
		# then no other run may take its path.
		return
	elif [ "$r_supervisor" = void ] || ! is_listed "$1"; then
		remove_run "$1"
	elif [ "$r_exit $r_digest" = "0 $digest" ] && [ -z "$r_stop" ]; then
		result=succeeded
	fi
}

# make_run sets subject and claimed.
make_run() {
	number=$((number + 1))
	subject=$job_dir/${number#1}-$req_run
	mkdir -p "$subject/script" "$subject/files" "$subject/results" "$dir/links" 2>/dev/null || cannot_write "$job_dir"
	claimed=$subject
	read_date
	write_run "$subject" "$result" 2>/dev/null || cannot_write "$job_dir"
}

# write_run RUN TIME
write_run() {
	local privilege
	privilege=${req_sudo:+root}
	if [ ! -s "$dir/format" ]; then echo 1.1 >"$dir/format" || return; fi
	if ! same_boot "$host_dir"; then echo "$boot" >"$host_dir/boot" || return; fi
	if [ "$salt" = "$req_run" ]; then echo "$salt" >"$job_dir/salt" || return; fi
	printf %s "$ahead" >"$1/ahead" || return
	printf '%s\n' "$req_command" "${req_started_by:-${SUDO_USER:-$(id -un)}@$(uname -n)}" "$req_parts $req_details" >"$1/about" || return
	true >"$1/log" || return
	printf '%s .\n' "created $2 $boot" "request $digest ${req_heartbeat}0 ${privilege:-user}" \
		${req_group:+"group $req_group $req_slots"} ${queued:+queued} "launcher $self" >"$1/record" || return
	true >"$1/heartbeat"
}

# read_digest sets salt and digest.
read_digest() {
	local stored elsewhere
	{ read -r stored <"$job_dir/salt"; } 2>/dev/null || stored=
	if [ "${stored:-$req_run}" = "$salt" ]; then return 0; fi
	salt=${stored:-$req_run} elsewhere=''
	if [ "$req_cwd" ]; then name_workdir && elsewhere=$result; fi
	if [ "$salt" = "$req_run" ] && [ "$req_first_digest" ] && [ -z "$elsewhere" ]; then
		digest=$req_first_digest
		return
	fi
	require_hasher
	# shellcheck disable=SC2086
	digest=$(feed "$salt $req_key${elsewhere:+ $elsewhere}" exec $result)
	digest=${digest%% *}
	[ ${#digest} -eq 64 ] || fail failed "$result does not work on this host"
}

require_hasher() {
	find_hasher || fail refused 'this host has no way to compare requests' 'install sha256sum, shasum or openssl'
}
