# --login: the login shell reads its profile, and then starts the payload.

# become_login LINE STARTING. Emptying that file shows that the profile has been passed.
become_login() {
	quote "$2"
	set -- "true >|$result || exit 125; $1"
	unshelter
	export CASTOFF_START="unset CASTOFF_START; $1"
	# shellcheck disable=SC2016
	set -- 'exec /bin/sh -c '\''eval "$CASTOFF_START"'\'' </dev/null'
	case ${SHELL-} in
	# csh takes -l only as its one option.
	*csh) exec "$SHELL" -l <<-EOF ;;
		$1
	EOF
	*sh) exec "$SHELL" -l -c "$1" ;;
	*) exec sh -l -c "$1" ;;
	esac
}

# blame_profile RUN
blame_profile() {
	local file
	case ${SHELL-} in
	*/bash) set -- "$1" .bash_profile .bash_login .profile ;;
	*/zsh) set -- "$1" .zprofile .zlogin .zshenv ;;
	*csh) set -- "$1" .login .tcshrc .cshrc ;;
	*/fish) set -- "$1" .config/fish/config.fish ;;
	*) set -- "$1" .profile ;;
	esac
	for file in "$2" "${3-$2}" "${4-$2}" "$2"; do
		if [ -f "${HOME-}/$file" ]; then break; fi
	done
	log_line "$1" "the user's profile (~/$file, or a file that it or the system reads) ended or replaced the shell; change that, or leave out --login"
}
