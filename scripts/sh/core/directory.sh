# The job directory, and this machine's folder in it.

dir=''      # the job directory
host_dir='' # this machine's folder in it
jobs=''     # the folder of its jobs
job_dir=''  # the named job's
runs=''     # an ENTRY for each of a job's runs

# open_directory sets dir, host_dir, jobs and job_dir.
open_directory() {
	local level
	resolve_path "${req_dir:-.castoff}"
	dir=${result%/}
	if [ -e "$dir" ]; then check_directory; fi
	find_host_dir
	jobs=$host_dir/jobs
	job_dir=$jobs/$req_name
	for level in "$dir" "$dir/hosts" "$host_dir" "$jobs" "$job_dir"; do require_readable "$level"; done
}

# require_readable FOLDER. Otherwise it would pass for empty.
require_readable() {
	if [ -d "$1" ] && { [ ! -r "$1" ] || [ ! -x "$1" ]; }; then fail failed "cannot read $1"; fi
}

# Whoever can write the job directory can have the login run anything.
check_directory() {
	local folder value
	[ -d "$dir" ] || fail refused "the job directory $dir is not a folder" 'name another with --dir'
	set -- "$dir"
	if [ -e "$dir/hosts" ]; then set -- "$dir" "$dir/hosts"; fi
	for folder; do
		# shellcheck disable=SC3067 # POSIX lacks -O, but every sh has it.
		[ -O "$folder" ] || fail refused "the job directory $folder belongs to another user" 'use --as, or name another with --dir'
	done
	value=$(exec ls -ldnL "$@") || value=
	for value in "$value" "${value##*"$newline"}"; do
		case $value in
		d????w* | d???????w*) fail refused "the job directory $dir can be written by other users" "check what is in it, then: chmod -R go-w $dir" ;;
		d?????????*) ;;
		*) fail failed "ls does not show who can write $dir" ;;
		esac
	done
	value=
	{ read -r value <"$dir/format"; } 2>/dev/null
	if [ "${value:-1}" != 1 ] && [ "$value" != 1.1 ]; then
		fail refused "the job directory $dir has format $value, and this castoff reads formats 1 and 1.1" "use a newer castoff, unless $dir/format is damaged"
	fi
}

# find_host_dir sets host_dir. A machine that has been renamed, or given a new
# id, must still find its jobs; one that shares the directory must not.
find_host_dir() {
	local key by folder
	read_host_key
	key=$result
	host_dir=$dir/hosts/$key
	if [ -d "$host_dir" ]; then return 0; fi
	for by in boot machine; do
		for folder in "$dir"/hosts/*; do
			if [ ! -d "$folder" ] || [ -h "$folder" ]; then continue; fi
			if [ "$by" = boot ]; then same_boot "$folder"; else same_machine "$folder" "${key%%_*}"; fi || continue
			host_dir=$folder
			link_host_key "$key"
			return 0
		done
	done
}

# same_boot FOLDER
same_boot() {
	local line
	{ read -r line <"$1/boot"; } 2>/dev/null && [ "$line" = "$boot" ] && [ "$boot" != / ]
}

# same_machine FOLDER ID. Clones can share an id, so it counts only on a disk that
# no other machine has. A Linux with no id is likely a container, and its disk a
# shared volume.
same_machine() {
	local line
	case ${1##*/} in "$2"_*) ;; *) return 1 ;; esac
	if [ "$2" = none ] && [ "$proc" ]; then return 1; fi
	line=$(df -P "$1" 2>/dev/null)
	[ "$line" ] || fail failed "df does not show whether $1 is this machine's"
	line=${line#*"$newline"}
	case ${line%% *} in *:* | //*) return 1 ;; esac
}

# Some file systems would take another letter case for the name.
job_exists() {
	local folder
	[ -d "$job_dir" ] || return 1
	for folder in "$job_dir"*; do
		if [ "$folder" = "$job_dir" ]; then return 0; fi
	done
	return 1
}

# list_runs NAME sets runs, oldest first.
list_runs() {
	local file
	runs=
	for file in "$jobs/$1"/[0-9]*-*; do
		file=${file#"$jobs"/}
		case $file in *[!A-Za-z0-9._/-]*) ;; *) runs="$runs $file" ;; esac
	done
}

# read_number NUMBER-ID sets result to the number with a 1 in front, or the shell would read it as octal.
read_number() {
	result=1${1%%-*}
	case $result in *[!0-9]*) return 1 ;; esac
	[ ${#result} -eq 9 ]
}

# read_last sets result to NUMBER-ID of the latest run that rm has taken from the job in job_dir.
read_last() { { read -r result <"$job_dir/last"; } 2>/dev/null; }

# remove_run RUN takes its link from link_run too.
remove_run() { rm -rf "$1" "$dir/links/${1##*/}"; }
