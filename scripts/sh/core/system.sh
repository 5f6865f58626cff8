# Who we are, and where.

proc=''        # Linux's /proc is usable
boot=''        # names this boot of this machine or container
uid=''         # the effective user
home=''        # the login's, also under sudo
login_umask='' # the login's; ours is 077

# read_system sets proc, boot, uid and login_umask.
read_system() {
	local label value effective
	if [ -r /proc/self/stat ] && [ -r /proc/uptime ] && read -r boot </proc/sys/kernel/random/boot_id; then
		proc=1
		while read -r label value effective _; do
			case $label in
			Umask:) login_umask=$value ;;
			Uid:) uid=$effective && break ;;
			esac
		done </proc/self/status
		# Containers share the kernel's boot id, but each has its own first process.
		look_up 1
		boot=$boot/$p_start
	else
		uid=$(id -u)
		boot=$(ask_sysctl bootsessionuuid || ask_sysctl boottime || who -b)
		boot=$(printf %s "${boot%%, usec*}" | tr -cd 'A-Za-z0-9-')/
		# OpenBSD's sysctl exits with 0 on a name that it does not know.
		if [ "$boot" = / ]; then boot=/$(ask_sysctl boottime | tr -cd 0-9); fi
	fi 2>/dev/null
	login_umask=${login_umask:-$(umask)}
	umask 077
}

# ask_sysctl NAME. cron's PATH lacks these folders.
ask_sysctl() { PATH=$PATH:/usr/sbin:/sbin sysctl -n "kern.$1"; }

# find_home sets home. cloud-init and some services run with no HOME, and a payload then
# gets what a login would have set.
find_home() {
	local user name value
	home=${HOME-}
	if [ -z "$home" ]; then
		user=$(id -un 2>/dev/null)
		case $user in '' | *[!A-Za-z0-9._-]*) ;; *) eval "home=~$user" ;; esac
		case $home in /*) ;; *) home=/ ;; esac
		value=
		{ while IFS=: read -r name _ _ _ _ _ value && [ "$name" != "$user" ]; do :; done </etc/passwd; } 2>/dev/null
		export HOME="$home" USER="${USER:-$user}" LOGNAME="${LOGNAME:-$user}" SHELL="${SHELL:-${value:-/bin/sh}}"
	fi
	case $home in /*) ;; *) home=/ ;; esac
}

# resolve_path PATH [BASE] sets result. A relative path starts at BASE, or at home.
resolve_path() {
	case $1 in
	/*) result=$1 ;;
	\~ | \~/*) result=${home%/}${1#?} ;;
	*) result=${2:-${home%/}}/$1 ;;
	esac
	result=${result:-/}
}

# is_this_boot BOOT says whether its pids can still mean something. The first process
# may be hidden from one side or the other. Without /proc, a process's start is a
# date, and that is enough.
is_this_boot() {
	[ "$proc" ] || return 0
	case $boot in "$1") return 0 ;; esac
	case $1$boot in */*/) ;; *) [ -z "${1#*/}" ] || return 1 ;; esac
	[ "${1%/*}" = "${boot%/*}" ]
}

# read_host_key sets result to the name of this machine's folder: "ID_HOSTNAME".
read_host_key() {
	local file value
	result=
	for file in /etc/machine-id /var/lib/dbus/machine-id /etc/hostid; do
		if [ -s "$file" ]; then read -r result _ <"$file"; fi
		case $result in '' | *[!0-9a-f-]*) result= ;; *) break ;; esac
	done 2>/dev/null
	if [ "$proc" ]; then read -r value </proc/sys/kernel/hostname; else value=$(uname -n); fi
	case $value in '' | *[!A-Za-z0-9._-]*) value=host ;; esac
	result=${result:-none}_$value
}

# link_host_key KEY leads from that name to this machine's folder.
link_host_key() {
	if [ "$req_preview" ]; then return 0; fi
	[ -e "$dir/hosts/$1" ] || ln -sn "${host_dir##*/}" "$dir/hosts/$1" 2>/dev/null
}
