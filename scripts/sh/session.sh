# What would kill a job when this session ends, and the ways out.
# shellcheck disable=SC2034,SC2154

# choose_methods sets methods to those worth trying, in order, or refuses.
choose_methods() {
	find_scope
	plain=
	if has setsid; then plain=setsid; elif find_forker; then plain='nohup'; fi
	[ -n "$plain" ] || fail refused 'this host has no way to leave the session' 'install setsid (util-linux) or perl'
	case $wanted_method in
	systemd)
		[ -n "$cgroup" ] || fail refused '--detach systemd needs systemd, which does not run on this host'
		[ -n "$scope" ] || fail refused '--detach systemd needs root or linger' "$scope_hint"
		methods=systemd
		;;
	setsid | nohup)
		[ "$wanted_method" = nohup ] || [ "$plain" = setsid ] || fail refused 'this host has no setsid' 'leave out --detach'
		[ "$wanted_method" = setsid ] || find_forker || fail refused '--detach nohup needs perl, python3, daemon or bash' 'leave out --detach'
		! find_killer || say warn "--detach $wanted_method was asked for, but $killer; the job may not survive"
		methods=$wanted_method
		;;
	*)
		[ -n "$scope" ] || refuse_if_killed
		methods=${scope:+systemd }$plain
		;;
	esac
}

refuse_if_killed() {
	! find_killer || fail refused "the job would not survive: $killer" "$scope_hint; --detach setsid starts it regardless"
}

# find_forker sets forker to something that can leave the session without setsid(1).
find_forker() {
	for forker in perl daemon python3 bash; do
		! has "$forker" || return 0
	done
	return 1
}

# find_scope sets cgroup if systemd runs here, and scope to the kind of scope that
# would outlive the session, if we may make one.
find_scope() {
	[ "$proc" ] && [ -d /run/systemd/system ] || return 0
	first=systemd
	{ read -r first </proc/1/comm; } 2>/dev/null
	[ "$first" = systemd ] || return 0
	read_cgroup
	user=root
	[ "$uid" = 0 ] || user=$(id -un 2>/dev/null)
	scope_hint="use --sudo, or turn on linger: sudo loginctl enable-linger $user"
	has systemd-run || return 0
	if [ "$uid" = 0 ] || [ "$use_sudo" ]; then
		scope=system
	elif [ -e "/var/lib/systemd/linger/${user:-?}" ]; then
		scope=user
	fi
}

# find_killer succeeds, and sets killer, if leaving the process session is not enough.
find_killer() {
	killer=
	case $cgroup/ in
	*/castoff-*.scope/) ;;
	*/user@*.service/*) killer="systemd stops this user's units, and all that they started, at logout" ;;
	*/session-*.scope/*) ! logind_kills || killer='logind kills the processes of a session at logout (KillUserProcesses=yes)' ;;
	*.service/*)
		service=${cgroup%.service*}.service
		service=${service##*/}
		case $(systemctl show -p KillMode -- "$service" 2>/dev/null) in
		*=process | *=none) ;;
		*) killer="systemd kills all that $service started when it stops (KillMode)" ;;
		esac
		;;
	esac
	[ -n "$killer" ]
}

# The running logind is asked, because its files may say otherwise.
logind_kills() {
	if ! settings=$(busctl get-property org.freedesktop.login1 /org/freedesktop/login1 org.freedesktop.login1.Manager \
		KillUserProcesses KillExcludeUsers KillOnlyUsers 2>/dev/null); then
		[ "$uid" != 0 ] && cat /usr/lib/systemd/logind.conf /usr/lib/systemd/logind.conf.d/*.conf /etc/systemd/logind.conf \
			/etc/systemd/logind.conf.d/*.conf 2>/dev/null | grep -Eiq '^ *KillUserProcesses *= *(yes|true|on|1)'
		return
	fi
	only=${settings##*"$newline"}
	excluded=${settings#*"$newline"}
	excluded=${excluded%"$newline"*}
	case $excluded in *\""$user"\"*) return 1 ;; 'as 0') [ "$uid" != 0 ] || return 1 ;; esac
	case $only in *\""$user"\"*) return 0 ;; 'as 0') ;; *) return 1 ;; esac
	[ "${settings%%"$newline"*}" = 'b true' ]
}
