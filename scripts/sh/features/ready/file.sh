# --ready file:PATH. A look that goes wrong could pass for a change, so each is made twice.

# describe_file sets result to something that changes whenever the file does, or fails.
# Times alone can be too coarse for that, and the clock can be set.
describe_file() {
	local line value
	resolve_path "$req_ready_value" "$workdir"
	set -- "$result"
	[ -e "$1" ] || return 0
	line=$(stat -L -c '%i %s %y' "$1" || stat -L -f '%i %z %Fm' "$1" || ls -dilnL "$1") && [ "$line" ] || return 1
	value=-
	if [ -f "$1" ] && find_hasher; then value=$(tail -c 4096 <"$1" | $result) || return 1; fi
	# The hash of nothing is what a tail that failed would give.
	case $value in e3b0c44298fc1c14*) if [ -s "$1" ] && [ -r "$1" ]; then return 1; fi ;; esac
	result=$1$newline$line$newline$value
	[ "$value" ]
} 2>/dev/null

# remember_file RUN notes how the file looks before the payload starts. It sets problem.
remember_file() {
	local before
	problem="cannot look at $req_ready_value, or write $1/ready" before=''
	for _ in 1 2 3 4; do
		describe_file || continue
		if [ "$result" = "$before" ]; then break; fi
		before=$result
	done
	[ "$before" ] && printf '%s\n' "$before" >"$1/ready"
}

# file_is_ready RUN
file_is_ready() {
	local before
	resolve_path "$req_ready_value" "$workdir"
	[ -e "$result" ] || return 1
	before=$(cat 2>/dev/null <"$1/ready") || before=
	case $before$newline in "$result$newline"*) ;; *)
		# A kept run that was launched to wait for something else.
		[ "$(find -H "$result" -prune -newer "$1/ahead")" ]
		return
		;;
	esac
	for _ in 1 2; do
		describe_file || return 2
		[ "$result" != "$before" ] || return 1
	done
}
