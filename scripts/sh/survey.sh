# What castoff check shows of a host.
# shellcheck disable=SC2154

verb_survey() {
	system=$(sed -n 's/^PRETTY_NAME="*\([^"]*\)"*$/\1/p' /etc/os-release 2>/dev/null)
	say host os "${system:+$system, }$(uname -srm)"
	find_scope
	if find_killer; then
		say host note "$killer${scope:+; a systemd $scope scope escapes that}"
	fi
	[ "$proc" ] || say host note 'with no /proc, stop can miss a daemon that clears its environment'
}
