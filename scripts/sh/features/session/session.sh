# What would kill a job when this session ends.

cgroup=''     # the launcher's, if systemd runs here
scope=''      # the kind of systemd scope that we may make: system or user
login_name='' # looked up only where systemd runs

# find_scope sets cgroup if systemd runs here, and scope to the kind of scope that
# would outlive the session, if we may make one.
find_scope() {
	local line
	if [ -z "$proc" ] || [ ! -d /run/systemd/system ]; then return 0; fi
	line=systemd
	{ read -r line </proc/1/comm; } 2>/dev/null
	[ "$line" = systemd ] || return 0
	read_cgroup
	cgroup=$result
	has systemd-run || return 0
	if [ "$uid" = 0 ] || [ "$req_sudo" ]; then
		scope=system
	elif name_login && [ -e "/var/lib/systemd/linger/$login_name" ]; then
		scope=user
	fi
}

# name_login sets login_name, asking only once.
name_login() {
	if [ "$uid" = 0 ]; then login_name=root; fi
	login_name=${login_name:-$(id -un 2>/dev/null)}
	[ "$login_name" ]
}

# find_killer succeeds if leaving the process session is not enough, and result says why.
find_killer() {
	local service
	case $cgroup/ in
	*/castoff-*.scope/) return 1 ;;
	*/user@*.service/*) result="systemd stops this user's units, and all that they started, at logout" ;;
	*/session-*.scope/*) logind_kills && result='logind kills the processes of a session at logout (KillUserProcesses=yes)' ;;
	*.service/*)
		service=${cgroup%.service*}.service
		service=${service##*/}
		case $(systemctl show -p KillMode -- "$service" 2>/dev/null) in *=process | *=none) return 1 ;; esac
		result="systemd kills all that $service started when it stops (KillMode)"
		;;
	*) return 1 ;;
	esac
}

# The running logind is asked, because its files may say otherwise. It goes by whose
# session this is, and after sudo that is not who we are.
logind_kills() {
	local owner value user line
	owner=${cgroup#*/user-}
	owner=${owner%%.*}
	value=$(busctl get-property org.freedesktop.login1 /org/freedesktop/login1 org.freedesktop.login1.Manager \
		KillUserProcesses KillExcludeUsers KillOnlyUsers 2>/dev/null)
	case $value in 'b '*"${newline}as "*"${newline}as "*) ;; *)
		[ "$owner" != 0 ] && logind_files_kill
		return
		;;
	esac
	name_login || return 0
	user=$login_name
	[ "$owner" = "$uid" ] || user=$(id -un "$owner" 2>/dev/null) || return 0
	line=${value#*"$newline"}
	case ${line%"$newline"*} in *\""$user"\"*) return 1 ;; 'as 0') [ "$owner" != 0 ] || return 1 ;; esac
	case ${value##*"$newline"} in *\""$user"\"*) return 0 ;; 'as 0') ;; *) return 1 ;; esac
	[ "${value%%"$newline"*}" = 'b true' ]
}

# The stock file shows the built-in default as a comment.
logind_files_kill() {
	local setting file word
	setting=
	for file in /usr/lib/systemd/logind.conf /etc/systemd/logind.conf /usr/lib/systemd/logind.conf.d/*.conf /etc/systemd/logind.conf.d/*.conf; do
		while read -r word; do
			case $word in KillUserProcesses*) setting=${word#*=} ;; '#KillUserProcesses='*) setting=${setting:-${word#*=}} ;; esac
		done <"$file"
	done 2>/dev/null
	case $setting in *[yYtT1]* | *[oO][nN]*) ;; *) return 1 ;; esac
}
