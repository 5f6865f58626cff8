# The job directory, and this machine's folder in it.
# shellcheck disable=SC2034,SC2154

open_directory() {
	home=${HOME-}
	# cloud-init and some services run with no HOME.
	if [ -z "$home" ]; then
		user=$(id -un 2>/dev/null)
		case $user in '' | *[!A-Za-z0-9._-]*) ;; *) eval "home=~$user" ;; esac
	fi
	case $home in /*) ;; *) home=/ ;; esac
	from_home "${dir:-.castoff}"
	dir=${resolved%/}
	[ "$verb" != survey ] || return 0
	[ ! -e "$dir" ] || check_directory
	find_host_dir
	jobs=$host_dir/jobs
	job_dir=$jobs/$name
}

# from_home PATH [BASE] sets resolved. A relative path starts at BASE, or at home.
from_home() {
	case $1 in
	/*) resolved=$1 ;;
	\~ | \~/*) resolved=${home%/}${1#?} ;;
	*) resolved=${2:-${home%/}}/$1 ;;
	esac
	resolved=${resolved:-/}
}

# Whoever can write the job directory can have the login run anything.
check_directory() {
	[ -d "$dir" ] || fail refused "the job directory $dir is not a folder" 'name another with --dir'
	set -- "$dir"
	[ ! -e "$dir/hosts" ] || set -- "$dir" "$dir/hosts"
	for folder; do
		# shellcheck disable=SC3067 # POSIX lacks -O, but every sh has it.
		[ -O "$folder" ] || fail refused "the job directory $folder belongs to another user" 'log in as its owner, or name another with --dir'
	done
	modes=$(exec ls -ldnL "$@")
	for modes in "$modes" "${modes##*"$newline"}"; do
		case $modes in d????w* | d???????w*)
			fail refused "the job directory $dir can be written by other users" "check what is in it, then: chmod -R go-w $dir"
			;;
		esac
	done
	format=
	{ read -r format <"$dir/format"; } 2>/dev/null
	[ "${format:-1}" = 1 ] ||
		fail refused "the job directory $dir has format $format, and this castoff reads format 1" "use a newer castoff, unless $dir/format is damaged"
}

# read_host_key sets machine, and host_key to the name of this machine's folder.
read_host_key() {
	machine=
	for file in /etc/machine-id /var/lib/dbus/machine-id /etc/hostid; do
		[ ! -s "$file" ] || read -r machine _ <"$file"
		case $machine in '' | *[!0-9a-f-]*) machine= ;; *) break ;; esac
	done 2>/dev/null
	if [ "$proc" ]; then read -r node </proc/sys/kernel/hostname; else node=$(uname -n); fi
	case $node in '' | *[!A-Za-z0-9._-]*) node=host ;; esac
	host_key=${machine:-none}_$node
}

# find_host_dir sets host_dir. A machine that has been renamed, or given a new
# id, must still find its jobs; one that shares the directory must not.
find_host_dir() {
	read_host_key
	host_dir=$dir/hosts/$host_key
	[ ! -d "$host_dir" ] || return 0
	for test in same_boot same_machine; do
		for folder in "$dir"/hosts/*; do
			if [ -d "$folder" ] && [ ! -h "$folder" ] && "$test" "$folder"; then
				host_dir=$folder
				link_host_key
				return 0
			fi
		done
	done
}

same_boot() {
	{ read -r line <"$1/boot"; } 2>/dev/null && [ "$line" = "$boot" ] && [ "$boot" != / ]
}

# Clones can share an id, so it counts only on a disk that no other machine has.
# A Linux with no id is likely a container, and its disk a shared volume.
same_machine() {
	case ${1##*/} in "${machine:-none}"_*) ;; *) return 1 ;; esac
	[ -n "$machine" ] || [ -z "$proc" ] || return 1
	disk=$(df -P "$1" 2>/dev/null)
	disk=${disk#*"$newline"}
	case ${disk%% *} in *:* | //*) return 1 ;; esac
}

link_host_key() {
	[ -e "$dir/hosts/$host_key" ] || ln -sn "${host_dir##*/}" "$dir/hosts/$host_key" 2>/dev/null
}

# job_exists. Some file systems would take another letter case for the name.
job_exists() {
	[ -d "$job_dir" ] || return 1
	for folder in "$jobs"/*; do
		[ "$folder" != "$job_dir" ] || return 0
	done
	return 1
}

# list_runs NAME|'*' sets runs to "NAME/FOLDER" words, oldest first within a job.
list_runs() {
	runs=
	# shellcheck disable=SC2231
	for folder in "$jobs"/$1/[0-9]*-*; do
		folder=${folder#"$jobs"/}
		case $folder in *[!A-Za-z0-9._/-]*) ;; *) runs="$runs $folder" ;; esac
	done
}

# reverse WORD... sets reversed.
reverse() {
	reversed=
	for word; do reversed="$word $reversed"; done
}
