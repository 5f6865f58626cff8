# Variables that a shell keeps for itself, such as bash's UID and RANDOM.

# set_special sets result to the start of a line that runs a command with the request's
# variables. Those in req_special travel under another name, as far as a program that
# is no shell. Their values must stay off its command line.
set_special() {
	local words unsets settings entry name
	eval "set -- $req_env"
	words='' unsets='' settings=''
	for entry; do
		name=${entry%%=*}
		case " $req_special " in *" '$name' "*)
			entry=CASTOFF_VALUE_$entry unsets="$unsets -u CASTOFF_VALUE_$name" settings="$settings $name=\${CASTOFF_VALUE_$name}"
			;;
		esac
		quote "$entry"
		words="$words $result"
	done
	if /usr/bin/env -S 'sh -c :' 2>/dev/null; then
		result="export $words && exec /usr/bin/env -S '$unsets$settings'"
	elif [ -x /usr/bin/perl ]; then
		# shellcheck disable=SC2016
		quote 's/^CASTOFF_VALUE_// and $ENV{$_} = delete $ENV{"CASTOFF_VALUE_$_"} for keys %ENV; exec { $ARGV[0] } @ARGV or die "$ARGV[0]: $!\n"'
		result="export $words && exec /usr/bin/perl -e $result --"
	else
		result="unset $req_special && export $req_env && exec"
	fi
}
