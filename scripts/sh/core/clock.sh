# Telling the time, and letting it pass.

clock=''
began='' elapsed='' # the stopwatch

# read_clock sets clock. Only differences are sums that mksh's 32 bits get right.
read_clock() {
	if [ "$proc" ]; then
		read -r clock _ </proc/uptime
		clock=${clock%.*}${clock#*.}
		case $clock in 0*) clock=$((1$clock - 1000)) ;; esac
	else
		read_date && clock=${result}00
	fi
}

# read_date sets result to the Unix time, or fails and sets it to "-".
read_date() {
	try ask_date || result=
	case $result in '' | *[!0-9]*) result=- && return 1 ;; esac
}

ask_date() { result=$(exec date +%s); }

# format_seconds TIME sets result, as sleep takes it.
format_seconds() {
	result=$(($1 / 100)).$(($1 / 10 % 10))$(($1 % 10))
	result=${result%.00}
}

# sleep_for TIME. POSIX does not promise fractions of a second, and a host in trouble
# may run no sleep. Where nothing can be started, all that is left is to watch the clock.
sleep_for() {
	format_seconds "$1"
	if try sleep "$result" || try sleep $((($1 + 99) / 100)) || try perl -e "select '', '', '', $result"; then return 0; fi
	read_clock
	set -- $((clock + $1))
	while read_clock && [ $((clock - $1)) -lt 0 ]; do
		# shellcheck disable=SC3045 # Only bash can wait without a fork. Nothing ever comes from there.
		if [ "$no_forks" ]; then read -r -t 1 _ </dev/ptmx; fi
	done
} 2>/dev/null

# start_stopwatch sets elapsed to 0.
start_stopwatch() {
	elapsed=0
	if [ "$proc" ]; then read_clock && began=$clock; fi
}

# read_stopwatch SLEPT brings elapsed up to date after a sleep. The wall clock can be
# set, so without /proc the sleeps are added up.
read_stopwatch() {
	if [ "$proc" ]; then read_clock && elapsed=$((clock - began)); else elapsed=$((elapsed + $1)); fi
}
