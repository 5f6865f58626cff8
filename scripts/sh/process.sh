# Who we are, what time it is, and whether a process still lives.
# shellcheck disable=SC2034,SC2154

# read_system sets proc (Linux's /proc is usable), uid, login_umask and boot.
read_system() {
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
		boot=$(sysctl -n kern.bootsessionuuid || sysctl -n kern.boottime || who -b)
		boot=$(printf %s "${boot%%, usec*}" | tr -cd 'A-Za-z0-9-')/
	fi 2>/dev/null
	[ -n "$login_umask" ] || login_umask=$(umask)
	umask 077
}

# this_boot BOOT. The first process may be hidden from one side or the other.
this_boot() {
	case $boot in "$1") return 0 ;; esac
	case $1$boot in */*/) ;; *) [ -z "${1#*/}" ] || return 1 ;; esac
	[ "${1%/*}" = "${boot%/*}" ]
}

read_clock() {
	if [ "$proc" ]; then
		read -r clock _ </proc/uptime
		clock=$((${clock%.*} * 100 + 1${clock#*.} - 100))
	else
		clock=$(date +%s)00
	fi
}

# look_up PID|self sets p_pid, p_parent, p_session, p_start and, with /proc, p_state.
# It fails for a process that is gone, or a zombie.
look_up() {
	p_start=
	if [ -z "$proc" ]; then
		[ "$1" != self ] || set -- "$(exec sh -c 'echo $PPID')"
		# shellcheck disable=SC2046
		set -- $(list_with_ps -p "$1")
		[ $# -eq 5 ] && p_pid=$1 p_parent=$2 p_session=$4 p_start=$5
		return
	fi
	stat=
	{ read -r p_pid stat && while IFS= read -r line; do stat=$stat$line; done; } 2>/dev/null <"/proc/$1/stat"
	# The name before the last ")" may hold anything. For dash, ## would take quadratic time.
	while :; do case $stat in *\)*) stat=${stat#*\)} ;; *) break ;; esac; done
	# shellcheck disable=SC2086
	set -- $stat
	[ $# -ge 20 ] || return 1
	[ "$1" != Z ] || [ "${18}" -gt 1 ] || return 1
	p_state=$1 p_parent=$2 p_session=$4 p_start=${20}
}

# list_with_ps OPTION... prints "PID PARENT GROUP SESSION START" for each process.
# ps has no portable word for the session, so the group stands in for it.
list_with_ps() {
	TZ=UTC0 LC_ALL=C ps "$@" -o pid= -o ppid= -o pgid= -o stat= -o lstart= 2>/dev/null | awk '
		NF == 9 && $4 !~ /^Z/ {
			month = (index("MarAprMayJunJulAugSepOctNovDecJanFeb", $6) - 1) / 3
			year = $9 - (month > 9)
			days = year * 365 + int(year / 4) - int(year / 100) + int(year / 400) + int((153 * month + 2) / 5) + $7 - 719469
			split($8, time, ":")
			printf "%s %s %s %s %.0f00\n", $1, $2, $3, $3, days * 86400 + time[1] * 3600 + time[2] * 60 + time[3]
		}'
}

# identify sets self to "PID START" of this very shell, which may be a subshell.
identify() { look_up self && self="$p_pid $p_start"; }

# alive "PID START"
alive() {
	case ${1% *} in '' | *[!0-9]*) return 1 ;; esac
	if look_up "${1% *}"; then
		[ "$p_start" = "${1#* }" ]
		return
	fi
	# With hidepid, all that can be learned of root's process is that it is there.
	[ "$proc" ] && [ "$r_privilege" = root ] && [ ! -e /proc/1 ] &&
		case $(LC_ALL=C kill -0 "${1% *}" 2>&1) in *ermitted*) ;; *) false ;; esac
}

# read_cgroup sets cgroup to systemd's place for this process. Both the old and
# the unified hierarchy may exist, with systemd using only one.
read_cgroup() {
	cgroup=/
	while IFS=: read -r _ controllers value; do
		case $controllers:$value in *:/) ;; :*) cgroup=$value && break ;; name=systemd:*) cgroup=$value ;; esac
	done </proc/self/cgroup
}

# in_seconds TIME sets seconds, as sleep takes them.
in_seconds() { seconds=$(($1 / 100)).$(($1 / 10 % 10))$(($1 % 10)); }

# nap TIME. POSIX does not promise fractions of a second.
nap() {
	in_seconds "$1"
	sleep "$seconds" 2>/dev/null || [ $? -gt 128 ] || sleep $((($1 + 99) / 100))
}
