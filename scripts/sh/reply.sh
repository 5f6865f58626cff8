# Marked lines for the client.
# shellcheck disable=SC2154

say() { printf '::%s:: %s\n' "$mark" "$*"; }

# fail CODE TEXT [HINT]
fail() {
	[ $# -lt 3 ] || say hint "$3"
	say error "$1 $2"
	exit 125
}

# cannot_write FOLDER explains a write there that failed.
cannot_write() {
	set -- "$1" "$1"
	while [ -n "$2" ] && [ ! -e "$2" ]; do set -- "$1" "${2%/*}"; done
	why='the disk is full, or over quota'
	[ -d "${2:-/}" ] || why="$2 is not a folder"
	[ -w "${2:-/}" ] || why='it is read-only, or not writable by this login'
	fail failed "cannot write in $1: $why" 'mend that, or keep jobs elsewhere with --dir'
}

# rest TIME pauses a call that waits. Now and then it writes, which ends the call
# if its client has gone.
rest() {
	nap "$1"
	rested=$((${rested:-0} + $1))
	if [ "$rested" -ge 200 ]; then
		rested=0
		say tick || exit 125
	fi
}
