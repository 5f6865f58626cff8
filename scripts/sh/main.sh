# The entry point of the sh host program. The client joins the files that a call
# needs, drops comments and indentation, and evaluates them. docs/protocol.md
# says what they keep on disk and what they answer.
#
# POSIX sh has only global variables, and they cross these files:
#   castoff_program, castoff_request   what a second shell needs of this text, and the call
#   castoff_variables                  the name of each other variable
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

# shelter ANY empties every variable that this program uses. One that the login
# exported would otherwise reach the payload changed, so it is put aside. An empty
# ANY says that none is set, which spares a slow look at each.
shelter() {
	set +ae -u
	for castoff_name in ${1:+$castoff_variables}; do
		eval "[ -z \"\${$castoff_name+set}\" ] || put_aside \"\$$castoff_name\""
	done
	# shellcheck disable=SC2086,SC2229
	read -r $castoff_variables </dev/null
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
