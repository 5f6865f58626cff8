# --reboots: what root has the job directory's owner do. The owner's shell reads the
# vault's program, and has no vault. Root learns only its exit code, and a log's size.

owner_ids='' # the job directory's "UID GID GROUPS", a line each

# as_owner FUNCTION ARGUMENT... runs it there, with the run's own folder as its first argument.
as_owner() { try fork_owner "$@"; }

fork_owner() { (become_owner "$@"); }

become_owner() {
	shield_helpers
	exec 3>&- 5>&- 6>&- <"$vault_program"
	exec_as_owner /bin/sh -s serve_root "$@"
}

# exec_as_owner COMMAND...
exec_as_owner() {
	local own_group own_groups
	# shellcheck disable=SC2086
	set -- $owner_ids "$@"
	uid=$1 own_group=$2 own_groups=$3
	shift 3
	if [ "$uid" = 0 ]; then
		:
	elif has setpriv; then
		set -- setpriv "--reuid=$uid" "--regid=$own_group" "--groups=$own_groups" "$@"
	else
		set -- chroot "--userspec=+$uid:+$own_group" "--groups=$own_groups" / "$@"
	fi
	exec env -i "PATH=$PATH" "$@"
}

# share_line LINE copies a line of the vault's record to the run's. It fails if a claim does not count there.
share_line() {
	case $1 in
	exit\ *) close_vault "${1#* }" ;;
	payload\ * | attempt\ *) share_files && try sync && as_owner claim_start "$1" && try sync ;;
	resumed\ *) as_owner claim_boot "$1" ;;
	*) as_owner update_record "$1" ;;
	esac
}

# share_files copies the small files that others read in a run's folder.
share_files() {
	local shared
	for shared in ready starting output; do
		if [ -f "$vault/$shared" ]; then as_owner take_file "$shared" 7<"$vault/$shared" || return 1; fi
	done
}

share_results() {
	if [ -z "$(ls -A "$vault/results")" ]; then return 0; fi
	tar -C "$vault/results" -cf - . | as_owner take_results 7<&0
}

# keep_results is for those that could not be shared. The vault is about to go, and has the only whole copy.
keep_results() {
	set -- "${vault%/*}/results-${vault##*-}"
	chmod 700 "$vault/results" && mv "$vault/results" "$1" && as_owner disown_results "$1"
}

# heed_owner puts a stop into the vault's record if the run's own has one, or is gone. It
# fails if it cannot tell.
heed_owner() {
	load_record "$vault"
	if [ "$r_stop" ]; then return 0; fi
	for _ in 1 2 3 4 5; do
		as_owner judge_run
		case $? in
		10) return 0 ;;
		11) printf '\n%s .\n' 'stop stopped 0 0' >>"$vault/record" ;;
		12) printf '\n%s .\n' 'stop stopped 0 0' swept >>"$vault/record" ;;
		*) sleep_for 100 && continue ;;
		esac
		return
	done
	return 1
}
