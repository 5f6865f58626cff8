# Running one function of this program as root, for --sudo.
# shellcheck disable=SC2034,SC2154

# check_sudo tries sudo with nothing else on its input, where it could take the
# program for a second guess at the password.
check_sudo() {
	[ "$uid" != 0 ] || return 0
	has sudo || fail refused '--sudo was asked for, but this host has no sudo' 'log in as root instead'
	sudo_options=-n
	answer=$(LC_ALL=C sudo -n sh -c : 2>&1 </dev/null) && return 0
	case $answer in
	*' tty '* | *'a terminal'*) fail terminal 'sudo needs a terminal (requiretty)' 'run this from a terminal, or exempt the login in sudoers' ;;
	*password* | *authentication*) ;;
	*) fail refused "sudo does not allow this: ${answer##*"$newline"}" ;;
	esac
	[ -n "$castoff_password" ] || fail password 'sudo needs a password, and none was given' 'set CASTOFF_SUDO_PASSWORD, or type it when castoff asks on a terminal'
	sudo_options=-kS
	answer=$(LC_ALL=C sudo -kS -p '' sh -c : 2>&1 <<-EOF
		$castoff_password
	EOF
	) && return 0
	case $answer in
	*ncorrect* | *'try again'*) fail refused 'sudo rejected the password as wrong' "sudo wants the login's own password, typed or in CASTOFF_SUDO_PASSWORD" ;;
	*) fail refused "sudo does not allow this: ${answer##*"$newline"}" ;;
	esac
}

# Root's shell skips to the mark, in case sudo did not want the password after all.
# It keeps all the text as its request, to hand on to a supervisor.
as_root() {
	if [ "$uid" = 0 ]; then
		"$1"
		return
	fi
	pack
	# shellcheck disable=SC2016
	sudo "$sudo_options" -p '' sh -c 'while read -r castoff_line && [ "$castoff_line" != "$2" ]; do :; done
		castoff_program= castoff_request=$(cat) && eval "$castoff_request" && umask 022 && "$1"' castoff "$1" "-$mark" <<-EOF
		$castoff_password
		-$mark
		$castoff_program
		$castoff_request
		$context
		uid=0
	EOF
	set -- $?
	# It has failed, and said why.
	[ "$1" -ne 125 ] || exit 125
	return "$1"
}
