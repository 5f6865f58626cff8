# A script finds what --file sent beside itself, as on the client. These are copies,
# since cp, tar and rsync would take a link for the thing itself.

# copy_beside works in the run's folder. The script, and then the deeper paths, win a clash of names.
copy_beside() {
	local sent
	umask "$login_umask"
	eval "set -- $req_beside"
	for sent; do
		mkdir -p "script/${sent%/*}" 2>/dev/null || cannot_write "$PWD/script"
		copy_into "script/${sent%/*}" "files/${sent##*/}"
	done
	set --
	for sent in files/* files/.[!.]* files/..?*; do
		if [ -e "$sent" ] && [ ! -e "script/${sent#files/}" ]; then set -- "$@" "$sent"; fi
		if [ $# -eq 200 ]; then
			copy_into script "$@"
			set --
		fi
	done
	if [ $# -gt 0 ]; then copy_into script "$@"; fi
}

# copy_into FOLDER PATH...
copy_into() {
	local folder
	folder=$1
	shift
	reply busy 0
	if ! cp -R "$@" "$folder" 2>/dev/null || [ ! -e "$folder/${1#files/}" ]; then cannot_write "$PWD/script"; fi
}
