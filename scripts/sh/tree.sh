# Finding every process of a run, and no other.
# shellcheck disable=SC2034,SC2154

# scan_tree sets members to "PID:START" words for the loaded run's processes, and
# groups to the process groups that are wholly the run's. It succeeds if there
# are members. Those in known count even if they have since lost their parent.
#
# Left out are the supervisor and its helpers, and this shell and its own.
scan_tree() {
	members='' groups=''
	may_have_processes || return 1
	# shellcheck disable=SC2086
	set -- $r_tree - - - -
	read_beat
	members=$({
		list_processes
		list_marked "$1" "$3" "$4"
	} | close_tree "$2")
	groups=${members#*/}
	members=${members%/*}
	[ -n "$members" ]
}

may_have_processes() { is_damaged || { has_started && this_boot "$r_boot"; }; }

# is_damaged says that the loaded run had a supervisor, but has lost its record.
# The mark in its processes' environment still finds them.
is_damaged() { [ -z "$r_boot" ] && [ -s "$run/heartbeat" ] && [ "$proc" ]; }

# list_processes prints "PID PARENT GROUP SESSION START", or /proc's lines for
# close_tree to take that from. grep puts the file's name on every line, so a
# process cannot pose as another by the name it takes.
list_processes() {
	if [ "$proc" ]; then LC_ALL=C grep -as '' /proc/[0-9]*/stat /dev/null; else list_with_ps -A; fi
}

# list_marked LIMIT AUTOGROUP CGROUP prints "marked PID" for each process that has
# inherited a mark of the run. Each mark survives something that the others do not.
list_marked() {
	if [ -z "$proc" ]; then
		ps axeww -o pid= -o command= 2>/dev/null | awk -v id="${run##*-}" 'index($0, " CASTOFF_" "MARK=" id) { print "marked", $1 }'
		return
	fi
	LC_ALL=C grep -als "CASTOFF_MARK=${run##*-}" /proc/[0-9]*/environ
	LC_ALL=C grep -ls "^Max file locks  *$1 " /proc/[0-9]*/limits
	[ "$2" = - ] || LC_ALL=C grep -ls "^$2 " /proc/[0-9]*/autogroup
	[ "$3" = - ] || LC_ALL=C grep -Fls "/${3##*/}" /proc/[0-9]*/cgroup
}

# close_tree FOREIGN_SESSION adds to what is marked or known: children, and those
# who share a group or session that began within the run.
#
# The supervisor's pid names its session after it has gone, but can be used again.
# That session counts only if someone in it was born while the supervisor lived.
close_tree() {
	LC_ALL=C awk -v supervisor="${r_supervisor% *}" -v born="${r_supervisor#* }" -v payload="${r_payload% *}" \
		-v known="${r_payload% *}:${r_payload#* }$r_survivors $known" -v until="${r_exit_clock:-${beat:-0}}" \
		-v foreign="$1" -v self=$$ '
		function add(p, its_parent, its_group, its_session, its_start) {
			parent[p] = its_parent; group[p] = its_group; session[p] = its_session; start[p] = its_start
			if (its_start + 0 < born + 0) { old[its_group] = 1; old[its_session] = 1 }
		}
		function claim(id) {
			if (id > 1 && id != foreign && !(id in old) && (id in ours || !(id in start))) shared[id] = 1
		}
		function helps(p, steps) {
			while (p in start && !(p in named) && steps++ < 1000) {
				if (p == self || p == overseer) return 1
				p = parent[p]
			}
			return 0
		}
		/^\/proc\/[0-9]+\/stat:/ {
			split($0, path, "/")
			if (sub(/^.*\) /, "") && NF >= 20 && ($1 != "Z" || $18 > 1)) add(path[3], $2, $3, $4, $20)
			next
		}
		/^\/proc\// { split($0, path, "/"); marked[path[3]] = 1; next }
		$1 == "marked" { marked[$2] = 1; next }
		NF == 5 { add($1, $2, $3, $4, $5) }
		END {
			if (supervisor in start && start[supervisor] == born) ours[overseer = supervisor] = 1
			for (p in start) {
				if (start[p] + 0 < born + 0) continue
				if (index(" " known " ", " " p ":" start[p] " ")) named[p] = 1
				if (p in named || p in marked) ours[p] = 1
				if (!(supervisor in start) && (session[p] == supervisor || group[p] == supervisor) && start[p] + 0 <= until + 0) ours[p] = 1
			}
			do {
				grown = 0
				for (p in ours) { claim(group[p]); claim(session[p]) }
				for (p in start) if (!(p in ours) && (parent[p] in ours || group[p] in shared || session[p] in shared)) ours[p] = grown = 1
			} while (grown)
			for (p in ours) if (!helps(p)) printf "%s:%s ", p, start[p]
			printf "/"
			for (p in ours) if (group[p] in shared && group[p] != group[self] && !said[group[p]]++) printf " -%s", group[p]
		}'
}
