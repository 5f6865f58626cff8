# --exec and --cwd: a payload or a folder that is already on the host.

# resolve_program sets result to the program, and may set command to its interpreter:
# a script that was uploaded without its mode, or to a noexec disk, still runs.
resolve_program() {
	local target line word
	resolve_path "$req_program" "$workdir"
	target=$result
	case $req_program in */*) ;; *)
		if [ ! -f "$target" ] || { [ -z "$command" ] && has "$req_program"; }; then
			result=$req_program
			[ "$command" ] || can_run program "$req_program"
			return
		fi
		;;
	esac
	problem="the program $target does not exist on this host"
	[ -f "$target" ] || return 1
	if [ "$command" ] || [ -x "$target" ]; then return 0; fi
	problem="the program $target is not executable"
	[ -r "$target" ] || return 1
	line=$(dd bs=256 count=1 <"$target" 2>/dev/null | LC_ALL=C tr '\000' '\n' | head -n 1)
	case $line in ?ELF*) return 1 ;; '#!'*) line=${line#??} ;; *) line='sh' ;; esac
	set -f
	for word in $line; do
		quote "$word"
		command="$command $result"
	done
	set +f
	result=$target
}

# name_workdir sets result to the working folder, however it was spelt, or to nothing
# if that is the home.
name_workdir() {
	resolve_path "$req_cwd"
	cd "$result" || return 0
	result=$PWD
	if cd "$home" && [ "$result" = "$PWD" ]; then result=; fi
} 2>/dev/null
