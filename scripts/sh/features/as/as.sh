# --as: a small program that goes before the call, and has another account's shell take it.

verb_enter() {
	local id
	id=$(id -u "$req_as" 2>/dev/null) || fail refused "this host has no account $req_as" 'check the name after --as'
	cd / || exit 125
	umask "$login_umask"
	# That shell skips to the mark, in case sudo did not want the password after all.
	# shellcheck disable=SC2016
	set -- sh -c 'while read -r castoff_line; do [ "$castoff_line" = "$0" ] && exec "$@"; done; exit 125' "-$req_mark"
	if [ "$id" = "$uid" ]; then hand_over "$@" sh -s; fi
	unset XDG_RUNTIME_DIR DBUS_SESSION_BUS_ADDRESS
	account=$req_as
	check_sudo
	if [ "$id" != 0 ] && needs_scope && may_be_root; then
		# The whole launch moves to a scope, which lasts for as long as the run has a process.
		# A second sudo could open a login session, and leave it again. An old systemd lacks the option.
		# shellcheck disable=SC2016
		hand_over sudo "$sudo_options" -p '' "$@" sh -c 'for option in --property=OOMPolicy=continue --quiet; do
			if systemd-run --scope --quiet "$option" true </dev/null >/dev/null 2>&1; then
				exec systemd-run --scope --quiet "$option" "--unit=castoff-$0-$$.scope" "--description=castoff launch" "$@"
			fi
		done
		exec "$@"' "$req_mark" runuser -u "$req_as" -- sh -s
	fi
	hand_over sudo "$sudo_options" -p '' -H -u "$req_as" "$@" sh -s
}

# needs_scope says that this is a launch whose job would be killed, and that the account cannot help it.
needs_scope() {
	[ "$req_leaves" ] || return 1
	find_scope
	[ "$cgroup" ] && [ ! -e "/var/lib/systemd/linger/$req_as" ] && has systemd-run && find_killer
}

# may_be_root sets sudo_options if it succeeds. A refusal is left to the launch, which
# may have nothing to start. Only the need for a password that the client can get ends the call.
may_be_root() {
	local heard
	account=
	if heard=$(check_sudo 2>&1 && printf %s "$sudo_options"); then
		case $heard in *':: sudo accepted'*) reply sudo accepted ;; esac
		sudo_options=${heard##*"$newline"}
		return 0
	fi
	case $req_can_ask,$heard in
	1,*':: error password '*)
		printf '%s\n' "$heard"
		exit 125
		;;
	*':: sudo rejected'*) reply sudo rejected ;;
	esac
	if [ "$castoff_password" ]; then reply warn 'sudo to root failed with the given password'; fi
	return 1
}

# hand_over COMMAND... gives it the call, and does not return. A client sends that once
# it is asked to, so that this shell cannot read ahead into it.
hand_over() {
	if [ "$req_wraps" ]; then
		feed "$castoff_password$newline-$req_mark$newline$castoff_launcher" "$@"
		exit
	fi
	reply send
	if [ -z "$req_terminal" ]; then exec "$@"; fi
	# A terminal has no end of input. With pipes on both sides, sudo's own terminal changes no byte.
	head -c "$req_call_bytes" </dev/tty | "$@" | cat
	exit
}
