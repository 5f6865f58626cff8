# Working out the payload's command, and becoming it.
# shellcheck disable=SC2034,SC2154

# resolve_payload sets command, as quoted words, and workdir. It fails, with
# problem set, if they can be seen not to work.
resolve_payload() {
	from_home "${cwd:-~}"
	[ -n "$cwd" ] || { [ -d "$home" ] && resolved=$home; } || resolved=/
	workdir=$resolved
	problem="the working folder $workdir does not exist, or cannot be entered"
	[ -d "$workdir" ] && [ -x "$workdir" ] || return 1
	# Then the payload's PATH is not ours, and only trying will tell.
	other_path=$login
	case " $environment" in *" 'PATH="*) other_path=1 ;; esac
	command=$interpreter
	[ -z "$other_path" ] || [ "$command" != "'sh'" ] || command=/bin/sh
	if [ -n "$script" ]; then target=$run/script/$script; else resolve_program || return 1; fi
	[ -z "$command" ] || eval "can_run interpreter $command" || return 1
	quote "$target"
	command="$command $quoted $arguments"
}

# A script that was uploaded without its mode, or to a noexec disk, still runs.
resolve_program() {
	target=$program
	from_home "$program" "$workdir"
	case $program in */*) ;; *)
		if [ ! -f "$resolved" ] || { [ -z "$command" ] && has "$program"; }; then
			[ -n "$command" ] || can_run program "$program"
			return
		fi
		;;
	esac
	target=$resolved
	problem="the program $target does not exist on this host"
	[ -f "$target" ] || return 1
	[ -z "$command" ] && [ ! -x "$target" ] || return 0
	problem="the program $target is not executable"
	[ -r "$target" ] || return 1
	line=$(dd bs=256 count=1 <"$target" 2>/dev/null | LC_ALL=C tr '\000' '\n' | head -n 1)
	case $line in ?ELF*) return 1 ;; '#!'*) line=${line#??} ;; *) line='sh' ;; esac
	set -f
	for word in $line; do
		quote "$word"
		command="$command $quoted"
	done
	set +f
}

# can_run WHAT NAME
can_run() {
	problem="the $1 $2 was not found on this host"
	case $2 in
	/*) [ -f "$2" ] && [ -x "$2" ] ;;
	*/*) [ -x "$workdir/$2" ] ;;
	*) [ "$other_path" ] || has "$2" ;;
	esac
}

check_payload() { resolve_payload || fail refused "$problem"; }

run_payload() {
	trap : PIPE
	exec >>"$run/log" 2>&1
	if ! resolve_payload || { [ -n "$ready_kind" ] && ! prepare_ready; }; then
		printf 'castoff: %s\n' "$problem"
		exit 125
	fi
	identify && note payload "$self" "$started_at" && [ "$r_payload" = "$self" ] || exit 125
	echo started >&3 2>/dev/null
	exec 3>&-
	become "$command"
}

# become WORDS replaces this shell with a command, in the payload's surroundings.
# The variables are set last, so that they outrank a profile and cannot upset us.
become() {
	umask "$login_umask"
	export CASTOFF_NAME="$name" CASTOFF_RUN="${run##*-}" CASTOFF_FILES="$run/files"
	quote "$workdir"
	set -- "cd $quoted && ${environment:+export $environment && }exec $1" "$login"
	unshelter
	[ "$2" ] || { eval "$1"; exit 126; }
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
