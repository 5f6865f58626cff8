# The request, and keeping the login's variables apart from ours.
#
# The client sends castoff_request, which sets req_NAME for each of the request's fields;
# castoff_program, the text for a second shell; and castoff_password, which is sudo's.

newline=''

# The login's own variables that would change what a command prints.
BLOCK_SIZE='' LS_BLOCK_SIZE='' TIME_STYLE='' CLICOLOR_FORCE='' GREP_OPTIONS='' PS_PERSONALITY='' CMD_ENV=''
SYSTEMD_COLORS='' PERL5OPT='' _POSIX2_VERSION=''

# shelter empties every variable in castoff_variables. One that the login exported
# would otherwise reach the payload changed, so it is put aside.
shelter() {
	set +aCefx -u
	for castoff_name in $castoff_variables; do
		eval "\${$castoff_name+put_aside}"
	done
	# shellcheck disable=SC2086,SC2229
	read -r $castoff_variables </dev/null
	newline='
'
}

put_aside() {
	eval "export CASTOFF_ASIDE_$castoff_name=\"\$$castoff_name\""
	export "CASTOFF_ASIDE=${CASTOFF_ASIDE-} $castoff_name"
	unset "$castoff_name"
}

# unshelter gives back what shelter put aside. None of our variables can be used after it.
unshelter() {
	for castoff_name in ${CASTOFF_ASIDE-}; do
		eval "export $castoff_name=\"\${CASTOFF_ASIDE_$castoff_name-\$$castoff_name}\""
		unset "CASTOFF_ASIDE_$castoff_name"
	done
	unset CASTOFF_ASIDE
	# An exported SHELLOPTS would pass it on.
	set +u
}

# pack NAME... sets result to assignments that give a second shell these variables.
pack() {
	local packed word
	packed=
	for word; do
		eval "quote \"\$$word\""
		packed="$packed$word=$result "
	done
	result=$packed
}

# as_root FUNCTION ARGUMENT... runs it with the privilege that the call asked for.
as_root() {
	if [ "$req_sudo" ] && [ "$uid" != 0 ]; then through_sudo "$@"; else "$@"; fi
}
