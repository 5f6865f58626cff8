# Taking a run over from its launcher.

supervisor='' # its PROCESS
tree=''       # the words of its record's tree line

# claim_run RUN METHOD [UNIT] makes sure that we are outside the session, and claims
# the run. It sets supervisor, digest and tree.
claim_run() {
	local foreign autogroup own_cgroup limit
	identify || return 1
	supervisor=$self
	# Without a session of its own, stop must not take the login's for the job's.
	foreign=- autogroup=- own_cgroup=-
	if [ "$p_session" != "$p_pid" ]; then
		if [ "$2" != nohup ]; then echo 'it is still in the session' && return 1; fi
		foreign=$p_session
	elif [ "$proc" ] && [ -r /proc/self/autogroup ]; then
		read -r autogroup _ </proc/self/autogroup
	fi
	if [ "$2" = systemd ]; then
		read_cgroup
		if [ "${result##*/}" != "$3" ]; then echo "it is still in $result" && return 1; fi
		own_cgroup=$result
	fi
	# Two marks for stop. The second outlasts a cleared environment: it is the limit
	# on file locks, which Linux does not enforce. dash calls it -w.
	export CASTOFF_MARK="${1##*-}"
	limit=$((0x1${CASTOFF_MARK%?????????}))
	# shellcheck disable=SC3045
	if [ "$proc" ]; then ulimit -S -x "$limit" || ulimit -S -w "$limit"; fi 2>/dev/null
	if ! write_beat "$1" 2>/dev/null || ! update_record "$1" "supervisor $self $2"; then
		echo "cannot write in $1: the disk is full or read-only"
		return 1
	fi
	digest=$r_digest tree="$limit $foreign ${autogroup:--} $own_cgroup"
	[ "$r_supervisor" = "$self" ] && append_record "$1" "tree $tree"
}
