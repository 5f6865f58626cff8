# --reboots: the boot hook, and the way back into the run.

# install_hook ID sets hook_link. Nothing tells systemd, which reads it at the next boot.
install_hook() {
	name_hook "$1"
	(
		umask 022
		mkdir -p "${hook_link%/*}" && print_unit "$1" >"$hook_unit" && ln -s "$hook_unit" "$hook_link"
	)
}

# print_unit ID. Without After=multi-user.target it could be part of a cycle, and be
# dropped. sh reads the program, since noexec or SELinux may forbid running it.
print_unit() {
	local mounts
	cd -P "$dir" || return 1
	mounts=$(printf '%s\n' "$vault_program" "$PWD" "$first_workdir" | sed -n 's/[\\"]/\\&/g; s/%/%%/g; s|^/.*|RequiresMountsFor="&"|p') || return 1
	printf '%s\n' '[Unit]' "Description=Resume castoff run $1" Wants=network-online.target \
		'After=network-online.target remote-fs.target nss-user-lookup.target time-sync.target multi-user.target' "$mounts" \
		'[Service]' User=root IgnoreSIGPIPE=no StandardOutput=null StandardError=journal "ExecStart=-/bin/sh $vault_program resume_run" '[Install]' WantedBy=multi-user.target
}

# resume_run is what the hook runs. It is the run's launcher in this boot.
resume_run() {
	local scope_option
	open_vault
	if is_this_boot "$r_boot"; then exit 0; fi
	identify
	await_folders
	if ! can_resume || ! update_record "$vault" "resumed $boot $self"; then
		dismantle "${vault##*-}"
		systemctl daemon-reload
		exit 0
	fi
	# In a scope the payload's daemons outlive this unit, and a shutdown still signals them.
	for scope_option in --property=OOMPolicy=continue --quiet; do
		set -- systemd-run --scope --quiet "$scope_option" "--description=castoff run ${vault##*-}"
		if "$@" true; then exec "$@" "--unit=castoff-${vault##*-}-$$.scope" /bin/sh "$vault_program" supervise_again systemd; fi
	done
	supervise_again setsid
}

# await_folders gives five minutes to a disk that a service mounts, of which systemd knows nothing. It speaks to the journal.
await_folders() {
	local looks
	looks=0
	while [ "$r_hook" ] && ! { as_owner has_jobs_folder && [ -d "$first_workdir" ]; }; do
		case $((looks += 1)) in
		1) echo "waiting for ${public%/*/*} and $first_workdir" >&2 ;;
		150) echo 'one of them is still missing, so the run cannot go on' >&2 && return ;;
		esac
		sleep_for 200
		# A stop may have removed the hook.
		load_record "$vault"
	done
}

can_resume() {
	[ -s "$vault/secrets" ] && [ "$r_hook" ] && has_started && [ -z "$r_exit" ] && may_go_on "$vault" || return 1
	[ "$next_start" ] || [ "$retried" -lt "${req_retries:-0}" ]
}

# supervise_again METHOD
supervise_again() {
	open_vault
	# shellcheck disable=SC1091
	. "$vault/secrets"
	again=resumed
	export PATH="$safe_path$PATH"
	if [ "$sudo_user" ]; then export SUDO_USER="$sudo_user" SUDO_UID="${sudo_ids% *}" SUDO_GID="${sudo_ids#* }"; fi
	supervise "$vault" "$1" "castoff-${vault##*-}-$$.scope"
}

# open_vault loads the vault's record. It sets vault and origin, and what run_attempts keeps.
open_vault() {
	local spent spent_at event first second rest
	umask "$login_umask"
	read_system
	vault=${vault_program%/*} stage=1 attempt=1 retried=0 last_code=- next_start='' spent=0 spent_at=-
	while read -r event first second rest; do
		case "$event $first $second $rest" in *' .' | *' . ') ;; *) continue ;; esac
		case $event in
		attempt) stage=$first attempt=$second last_code=- next_start='' ;;
		retry) retried=$((retried + 1)) last_code=$first next_start=retry ;;
		reboot) last_code=$first next_start=reboot ;;
		spent) spent=$first spent_at=$second ;;
		esac
	done <"$vault/record"
	if [ "$spent_at" != - ] && read_date && [ "$result" -gt "$spent_at" ]; then spent=$((spent + (result - spent_at) * 100)); fi
	read_clock
	origin=$((clock - spent))
	load_record "$vault"
}
