# Removing a --reboots run's boot hook and vault.

hook_unit='' hook_link=''

# name_hook ID sets hook_unit and hook_link.
name_hook() {
	hook_unit=/etc/systemd/system/castoff-$1.service
	hook_link=/etc/systemd/system/multi-user.target.wants/castoff-$1.service
}

# remove_hook ID is root's. The secrets go first: until the hook has gone, it would clear up after a power cut.
remove_hook() {
	name_hook "$1"
	set -- "/var/lib/castoff/run-$1"
	# The timekeeper may write a heartbeat there meanwhile.
	try rm -rf "$1/secrets" "$1/script" "$1/files" "$hook_link" "$hook_unit" "$1" || try rm -rf "$1"
	try rmdir "${1%/*}"
	try sync
	[ ! -e "$1" ] && [ ! -e "$hook_unit" ]
} 2>/dev/null

# remove_stray_hooks 'ENTRY...' is for runs that have no supervisor left to remove their
# hooks. It fails if one stays, for want of root.
remove_stray_hooks() {
	local stays stray
	stays=
	for stray in $1; do
		name_hook "${stray##*-}"
		if [ ! -e "$hook_unit" ] || observe "$jobs/$stray"; then continue; fi
		if [ "$uid" != 0 ] && [ -z "$req_sudo" ] || ! as_root remove_hook "${stray##*-}"; then stays=1; fi
	done
	[ -z "$stays" ]
}
