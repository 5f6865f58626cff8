# --sudo: root's payload writes outputs and results in the login's folder, and the login
# has to read them. Root follows no link that it finds there.

# claim_values RUN makes them root's own, or sets problem. An earlier attempt's stay.
claim_values() {
	problem="$1/output or $1/results is not as castoff left it"
	# shellcheck disable=SC3067
	(
		umask 022
		set -C
		if [ -h "$1/output" ] || [ -h "$1/results" ]; then exit 1; fi
		if [ ! -e "$1/output" ]; then true >"$1/output"; fi
		if [ ! -O "$1/results" ]; then
			rmdir "$1/results"
			mkdir "$1/results" || exit
		fi
		[ -f "$1/output" ] && [ -O "$1/output" ] && [ -d "$1/results" ]
	) 2>/dev/null
}

# release_values RUN gives them to the folder's owner. A folder goes after what it holds,
# so that the login can change none that root has yet to walk. A file with a second name
# is also somewhere else, and stays as it is.
release_values() (
	local folder way
	cd -P "$1" || exit
	case $PWD in */"${1##*/}") ;; *) exit ;; esac
	folder=$PWD
	# shellcheck disable=SC2046
	set -- $(ls -ldn .)
	case ${3-} in '' | 0 | *[!0-9]*) exit ;; esac
	find output -prune -type f -links 1 -exec chown -h "$3" {} +
	if ! cd -P results || [ "$PWD" != "$folder/results" ]; then exit; fi
	# -execdir is safe even in a folder that the payload let the login write. BusyBox lacks it.
	if find . -prune -execdir true {} +; then way=-execdir; else way=-exec; fi
	find . -xdev -depth \( -type d -o -type f -links 1 \) "$way" chown -h "$3" {} +
) >/dev/null 2>&1
