# --reboots: the vault, a run's second folder, which only root can enter.
#
# The boot hook runs as root with no password, and under --sudo the job directory is the
# login's. So once the hook exists the supervisor's RUN is the vault, and it reaches the
# run's own folder, $public, only through as_owner.

vault=''         # the RUN that root uses, once there is one
vault_program='' # the file in it that the hook and the owner run
public=''        # the RUN in the job directory
first_workdir='' # the working folder as it was found, with no link in its path
safe_path=''     # the part of the first stage's PATH that only root can write
origin=''        # the clock from which the time limit runs
sudo_user='' sudo_ids=''

# enter_vault RUN TIME sets vault, making it unless a boot hook has. It ends a run for which that fails.
enter_vault() {
	if [ -z "$vault" ]; then
		public=$1
		if ! resolve_payload "$1" || ! make_vault "/var/lib/castoff/run-${1##*-}" "$2"; then
			if [ "$vault_program" ]; then dismantle "${1##*-}"; fi
			vault=
			log_line "$1" "$problem"
			conclude_run "$1" -
			exit 0
		fi
	fi
	dir=$vault host_dir=$vault job_dir=$vault jobs=$vault/jobs digest=-
}

# make_vault FOLDER TIME sets problem, vault_program, and at last vault.
make_vault() {
	problem="the boot hook cannot be installed: $1 or /etc/systemd/system cannot be written, or the disk is full"
	cd -P "$workdir" && first_workdir=$PWD && cd / || return 1
	vault_program=$1/program
	# Under sudo it has been 022.
	umask 077
	(umask 022 && mkdir -p "${1%/*}") && mkdir -m 700 "$1" "$1/hosts" "$1/results" && print_program "$1" >"$vault_program" || return 1
	# From here on, a power cut leaves a hook that clears up.
	install_hook "${1##*-}" && sync || return 1
	pack req_env
	printf '%s\n' "$result" >"$1/secrets" && cp -RL --preserve=mode "$public/script" "$public/files" "$1" || return 1
	printf '%s .\n' "created $2 $boot" 'request - 0 root' ${r_queued:+queued} "launcher $r_launcher" \
		"supervisor $supervisor" "tree $tree" >"$1/record" || return 1
	vault=$1
	read_clock
	origin=$clock
	note_time && update_record "$1" "hook $hook_link"
} 2>/dev/null

# print_program FOLDER prints a program that runs the function which its arguments name.
# The owner's processes read it too, so it has no secret.
print_program() {
	local entries
	safe_path=
	entries=$PATH:
	while [ "$entries" ]; do
		case $entries in /*) if is_roots "${entries%%:*}"; then safe_path=$safe_path${entries%%:*}:; fi ;; esac
		entries=${entries#*:}
	done
	sudo_user=${SUDO_USER-} sudo_ids="${SUDO_UID-} ${SUDO_GID-}"
	# shellcheck disable=SC2086
	pack $req_kept public owner_ids home login_umask first_workdir safe_path sudo_user sudo_ids vault_program
	# shellcheck disable=SC2016
	printf '%s\n' "${program_text%end}" "$result" '"$@" </dev/null; exit'
}

# note_time lets the next boot tell how much of the time limit is left.
note_time() {
	read_date
	read_clock
	echo "${newline}spent $((clock - origin)) $result ." >>"$vault/record"
}

# pin_workdir is the payload's. It fails, with problem set, if a link has taken the place
# of the working folder, and the login could have put it there.
pin_workdir() {
	problem="the working directory $first_workdir is gone, or has been replaced by a link"
	cd -P "$first_workdir" || return 1
	workdir=.
	[ "$PWD" = "$first_workdir" ] || is_roots "${first_workdir%/*}/."
}

# close_vault 'CODE TIME CLOCK' ends the run. Whoever sees its exit finds nothing left behind.
close_vault() {
	share_files && share_results && try sync && as_owner record_ending "$1" || return 1
	exec 8<"$vault_program"
	vault_program=/proc/self/fd/8
	remove_hook "${vault##*-}"
	as_owner record_exit "$1"
}

# leave_vault follows conclude_run. It keeps the hook only for a shutdown that the run will outlast.
leave_vault() {
	if [ -d "$vault" ]; then
		load_record "$vault"
		if [ "$r_shutdown" ] && [ -z "$r_stop" ] && { [ "$next_start" ] || [ "$retried" -lt "${req_retries:-0}" ]; }; then
			note_time
			return
		fi
		dismantle "${vault##*-}"
	fi
	# systemd read the unit at boot, and would go on listing it.
	if [ "$again" ] && [ -z "$signalled" ]; then try systemctl daemon-reload; fi
}

# dismantle ID is for a run that will have no exit.
dismantle() {
	if [ "$vault" ]; then
		share_results || keep_results
		share_files
	fi
	as_owner void_hook
	remove_hook "$1"
}

# outlive_supervisor is the timekeeper's. A run that has lost its supervisor is not resumed.
outlive_supervisor() {
	if [ ! -d "$vault" ] || [ "$r_shutdown" ] || try run_shielded is_shutting_down; then return 0; fi
	update_record "$vault" 'hook void'
	try rm -f "$vault/secrets"
	# Its script and files are in the vault.
	while alive "$r_payload"; do sleep_for 100; done
	dismantle "${vault##*-}"
}
