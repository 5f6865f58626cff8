# The entry point of the sh host program. The client joins the files that a call
# needs, drops comments and indentation, and evaluates them. docs/protocol.md
# says what they keep on disk and what they answer.
#
# POSIX sh has only global variables, and they cross these files:
#   castoff_program, castoff_request   this text, and the call as assignments
#   castoff_variables                  "NAME= " for each variable of this text
#   castoff_inherited                  those of them that were already set
#   jobs, job_dir, run                 absolute folders
#   r_*                                the record that was loaded last
# Times are in hundredths of a second. Functions answer in variables rather than
# through $(...), because on a busy host the forks decide the speed.
# shellcheck disable=SC2034,SC2154

main() {
	eval "$castoff_request"
	begin
	read_system
	open_directory
	"verb_$verb"
	finish
}

begin() { say hello 1 unix; }

finish() { say 'done'; }

# shelter empties every variable that this program uses. One that the login
# exported would otherwise reach the payload changed, so it is put aside.
shelter() {
	set +ae -u
	for castoff_name in $castoff_inherited; do eval "put_aside \"\$$castoff_name\""; done
	eval "$castoff_variables"
	newline='
'
}

put_aside() {
	export "CASTOFF_ASIDE_$castoff_name=$1" "CASTOFF_ASIDE=${CASTOFF_ASIDE-} $castoff_name"
	unset "$castoff_name"
}

unshelter() {
	for castoff_name in ${CASTOFF_ASIDE-}; do
		eval "export $castoff_name=\"\$CASTOFF_ASIDE_$castoff_name\""
		unset "CASTOFF_ASIDE_$castoff_name"
	done
	unset CASTOFF_ASIDE
}

# as_root FUNCTION runs it with the privilege that the call asked for. With
# --sudo, sudo.sh replaces both of these.
as_root() { "$1"; }

check_sudo() { :; }

has() { command -v "$1" >/dev/null 2>&1; }

# quote TEXT sets quoted to TEXT as one word of sh.
quote() {
	quoted=
	while :; do
		quoted=$quoted\'${1%%\'*}\'
		case $1 in *\'*) ;; *) return ;; esac
		quoted=$quoted\\\'
		set -- "${1#*\'}"
	done
}

# pack sets context to assignments of all that a second shell needs to carry on.
pack() {
	context=
	for packed in proc boot home login_umask dir host_dir jobs job_dir run runs digest scope method unit last_method; do
		eval "quote \"\${$packed-}\""
		context="$context$packed=$quoted$newline"
	done
}
