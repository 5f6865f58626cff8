# --reboots, in the launcher: whether what the run needs will be there after a boot.

# require_lasting PATH WHAT HINT refuses if a boot removes PATH, or what it leads to.
require_lasting() {
	if is_lost_at_boot "$1" || is_lost_at_boot "$(readlink -m "$1")"; then
		fail refused "$2 is in memory, or in a folder that a boot empties, so a reboot would lose the run" "$3"
	fi
}

# is_lost_at_boot PATH is not true of a folder such as /tmp itself, which is only emptied.
is_lost_at_boot() {
	local doomed
	find_nearest "${1%/*}"
	case $(stat -f -c %T "$result") in
	tmpfs | ramfs) if [ "$(stat -c %m "$1" 2>/dev/null)" != "$1" ]; then return 0; fi ;;
	esac
	print_boot_removals | {
		while IFS= read -r doomed; do
			# shellcheck disable=SC2254 # It is a pattern.
			case $1/ in $doomed) exit 0 ;; esac
		done
		exit 1
	}
}

# print_boot_removals prints a pattern for each rule of tmpfiles.d that removes a tree: R takes
# the folder, and D its content, unless an earlier rule has defined that folder.
print_boot_removals() {
	systemd-tmpfiles --cat-config 2>/dev/null | awk '
		{ sub(/\/+$/, "", $2) }
		$1 ~ /^R/ { print $2 "/*" }
		$1 ~ /^[dDvqQ]/ && !defined[$2]++ && $1 ~ /^D/ { print $2 "/?*" }'
}
