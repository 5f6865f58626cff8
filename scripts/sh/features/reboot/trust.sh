# --reboots: which paths root can rely on.

# is_roots PATH says that only root can change what it leads to. It follows the path as the
# kernel would, and judges every folder and link on the way.
is_roots() {
	local reached to_go element hops
	reached='' to_go=$1/ hops=0
	set -- /
	while [ "$to_go" ]; do
		element=${to_go%%/*} to_go=${to_go#*/}
		case $element in '' | .) continue ;; ..) reached=${reached%/*} && continue ;; esac
		element=$reached/$element
		if [ -h "$element" ]; then
			[ $((hops += 1)) -le 40 ] && to_go=$(readlink "$element")/$to_go || return 1
			case $to_go in /*) reached= ;; esac
		elif [ -e "$element" ]; then
			reached=$element
		else
			break
		fi
		set -- "$@" "$element"
	done
	# In a sticky folder, such as /tmp, others cannot touch what is root's. They can add to it, so the path must not end there.
	[ "$(find "$@" -prune \( ! -user 0 -o ! -type l ! -perm -1000 \( -perm -2 -o -perm -20 \) \) -print &&
		find "${reached:-/}" -prune \( -perm -2 -o -perm -20 \) -print && echo none)" = none ]
}
