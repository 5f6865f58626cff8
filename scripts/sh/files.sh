# Writing the script and files. The client's write_files is a list of the steps
# below, with paths from the run's folder.
# shellcheck disable=SC2154

deliver() {
	cd "$run" || cannot_write "$run"
	[ "$castoff_upload" -eq 0 ] || receive
	write_files
	if [ "$castoff_upload" -gt 0 ]; then
		exec 5<&-
		rm -f upload
	fi
	umask 077
	cd / || :
}

# A terminal has no end of input, so there the bytes are counted.
receive() {
	say send
	if [ "$castoff_terminal" ]; then head -c "$castoff_upload" </dev/tty; else cat; fi >upload 2>/dev/null || cannot_write "$run"
	[ $(($(wc -c <upload))) -eq "$castoff_upload" ] || fail failed 'the script and files were cut short on their way'
	exec 5<upload
}

# mask_for PATH. Files get the modes that the login would give them, since the
# payload may copy them out. The folders above keep them private.
mask_for() { case $1 in files/*) umask "$login_umask" ;; *) umask 077 ;; esac }

make_folders() {
	mask_for "$1"
	mkdir -p "$@" 2>/dev/null || cannot_write "$run/files"
}

# put PATH FORMAT appends what printf makes of FORMAT.
put() {
	mask_for "$1"
	# Two names that this disk takes for one would run together.
	[ "$1" = "$last_put" ] || [ ! -e "$1" ] || fail refused "two files would arrive as $1"
	last_put=$1
	# shellcheck disable=SC2059
	{ printf "$2" >>"$1"; } 2>/dev/null || cannot_write "$run"
}

# take PATH SIZE moves on through the upload. From a file, dd reads a block whole.
take() {
	put "$1" ''
	dd bs="$2" count=1 <&5 >"$1" 2>/dev/null || cannot_write "$run"
}

make_executable() {
	mask_for "$1"
	# Some disks have no modes, and a script does not need them.
	chmod +x "$@" 2>/dev/null
}
