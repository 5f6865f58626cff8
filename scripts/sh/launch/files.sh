# Writing the script and files. The client's write_files is a list of the steps
# here and in features/upload, with paths from the run's folder.

written='' # the file that was written last

# deliver RUN
deliver() {
	cd "$1" || cannot_write "$1"
	if [ "$req_upload" ]; then write_uploaded_files; else write_files; fi
	if [ "$req_files_beside" ]; then copy_beside; fi
	umask 077
	cd / || :
	case $req_script in '' | *"$req_name"*) ;; *) link_run "$1" ;; esac
}

# link_run RUN gives the script a path without the job's name. A script that looks
# for that name with pgrep -f would otherwise find itself.
link_run() {
	ln -sfn "..${1#"$dir"}" "$dir/links/${1##*/}" 2>/dev/null
	[ -h "$dir/links/${1##*/}" ] || reply warn "cannot make a link in $dir, so the job's name is in its script's path"
}

# mask_for PATH. Files get the modes that the login would give them, since the
# payload may copy them out. The folders above keep them private.
mask_for() { case $1 in files/*) umask "$login_umask" ;; *) umask 077 ;; esac }

make_folders() {
	mask_for "$1"
	mkdir -p "$@" 2>/dev/null || cannot_write "$PWD/files"
}

# append_file PATH FORMAT appends what printf makes of FORMAT, and sets written.
append_file() {
	mask_for "$1"
	# Two names that this disk takes for one would run together.
	if [ "$1" != "$written" ] && [ -e "$1" ]; then fail refused "two files would arrive as $1"; fi
	written=$1
	# shellcheck disable=SC2059
	{ printf "$2" >>"$1"; } 2>/dev/null || cannot_write "$PWD"
}

make_executable() {
	mask_for "$1"
	# Some disks have no modes, and a script does not need them.
	chmod +x "$@" 2>/dev/null
}
