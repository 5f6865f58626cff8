# Naming the processes that a stop leaves alone.

producers='' # an ENTRY for each run that has some
products=''  # a sentence for each, after "; "

# find_products 'ENTRY...' sets producers and products.
find_products() {
	local entry process listed count
	clear_trees
	for entry in $1; do
		load_record "$jobs/$entry"
		if is_exempt; then add_tree "$jobs/$entry"; fi
	done
	scan_trees
	require_sight
	for entry in $1; do
		listed='' count=0
		for process in $members; do
			if [ "${process#*=}" = "${entry##*-}" ] && [ $((count += 1)) -le 10 ]; then
				name_process "${process%:*}"
				listed="$listed, ${process%:*}${result:+ ($result)}"
			fi
		done
		[ "$listed" ] || continue
		if [ "$count" -gt 10 ]; then listed="$listed and $((count - 10)) more"; fi
		producers="$producers $entry"
		products="$products; run ${entry##*-} has succeeded, and its processes are left running:${listed#,}"
	done
}

# name_process PID sets result to its program's name, if that can be told.
name_process() {
	result=
	if [ "$proc" ]; then read -r result <"/proc/$1/comm"; else result=$(ps -o comm= -p "$1"); fi
	result=${result%%"$newline"*}
	result=${result##*/}
} 2>/dev/null
