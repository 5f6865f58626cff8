# What castoff check shows of a host.

verb_survey() {
	local name
	name=$(sed -n 's/^PRETTY_NAME="*\([^"]*\)"*$/\1/p' /etc/os-release 2>/dev/null)
	reply host os "${name:+$name, }$(uname -srm)"
	find_scope
	if find_killer; then
		reply host killer "$result"
		reply host note "$result${scope:+; a systemd $scope scope escapes that}"
	fi
	if [ -z "$proc" ]; then reply host note 'with no /proc, stop can miss a daemon that clears its environment'; fi
}
