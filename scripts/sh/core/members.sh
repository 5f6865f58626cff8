# Working out from lists of processes which belong to which run.

# find_members reads the listings of ask_trees, and prints "MEMBERS/GROUPS/SPARED." To what
# is marked or known it adds children, and those who share a group or session that began
# within the run.
#
# A supervisor's pid names its session after it has gone, but can be used again. That
# session counts only if someone in it was born while the supervisor lived. Without /proc
# a mark outranks a start time, which setting the clock can move.
find_members() {
	result=
	if [ "$req_stops" ]; then rule_to_spare; fi
	# What keeps the time limit can outlive the supervisor, whose pid $$ is.
	if [ "$timekeeper" ]; then set -- "${self% *}"; fi
	LC_ALL=C awk -v self="${1-$$}" -v timekeeper="$timekeeper" '
		function add(p, its_parent, its_group, its_session, its_start) {
			parent[p] = its_parent; group[p] = its_group; session[p] = its_session; start[p] = its_start
			age(its_group, its_start + 0); age(its_session, its_start + 0)
		}
		function age(id, time) { if (!(id in oldest) || time < oldest[id]) oldest[id] = time }
		function take(p, r) { if (start[p] + 0 >= born[r] + 0) ours[p] = r }
		function claim(id, r) {
			if (id > 1 && id != foreign[r] && oldest[id] >= born[r] + 0 && (id in ours || !(id in start))) shared[id] = r
		}
		function left_out(p, steps) {
			while (p in start && !(p in outside) && !(p in named) && steps++ < 1000) p = parent[p]
			return p in outside
		}
		$1 == "begin" { open++; next }
		$1 == "end" || /^\/proc\/uptime:/ { open--; next }
		$1 == "tree" {
			split($2, f, ","); r = f[1]; sub(/.*\//, "/", f[11])
			supervisor[r] = f[2]; born[r] = f[3]; payload[r] = f[4]; until[r] = f[5]; relay[r] = f[6]; foreign[r] = f[9]
			helper[f[6] ":" f[7]] = 1
			run["CASTOFF_MARK=" r] = run["Maxfilelocks" f[8]] = run[f[10]] = run[f[11]] = r
		}
		$1 == "known" { split($2, f, "="); known[f[1]] = f[2] }
		$1 == "marked" && $2 in start && $3 in born { ours[$2] = $3 }
		/^\/proc\// { split($0, f, "/"); p = f[3] }
		/^\/proc\/[0-9]+\/stat:/ {
			name[p] = $2
			if (sub(/^.*\) /, "") && NF >= 20 && ($1 != "Z" || $18 > 1)) add(p, $2, $3, $4, $20)
			next
		}
		sub(/^\/proc\/[^:]*:/, "") {
			gsub(/ /, "")
			if (/^SSH/) login[p] = 1
			if ($0 in run) { mark[p] = run[$0]; if (!/^Max/) marked[p] = 1 }
		}
		NF == 5 { add($1, $2, $3, $4, $5) }
		END {
			if (open || !NR) exit
			outside[self] = 1
			for (r in supervisor) {
				s = supervisor[r]
				if (s in ours && ours[s] == r) { born[r] = start[s]; if (parent[payload[r]] == s) named[payload[r]] = r }
			}
			for (p in start) {
				if ((p ":" start[p]) in helper) outside[p] = 1
				if ((p ":" start[p]) in known) named[p] = known[p ":" start[p]]
				for (r in supervisor) {
					s = supervisor[r]
					if (p == s && start[p] == born[r]) { ours[p] = r; outside[p] = 1 }
					if (payload[r] == "0" && parent[p] == s && p != relay[r] && p != timekeeper) named[p] = r
					if ((session[p] == s || group[p] == s) && !(s in start) && start[p] + 0 <= until[r] + 0) take(p, r)
				}
				if (p in mark) take(p, mark[p])
				if (p in named) take(p, named[p])
			}
			do {
				grown = 0
				for (p in ours) { claim(group[p], ours[p]); claim(session[p], ours[p]) }
				for (p in start) if (!(p in ours)) {
					r = (parent[p] in ours) ? ours[parent[p]] : (group[p] in shared) ? shared[group[p]] : (session[p] in shared) ? shared[session[p]] : ""
					if (r != "") { ours[p] = r; grown = 1 }
				}
			} while (grown)
			'"$result"'
			for (p in ours) if (!left_out(p)) printf "%s:%s=%s ", p, start[p], ours[p]
			printf "/"
			if (!server) for (p in ours) if (group[p] in shared && group[p] != group[self] && !said[group[p]]++) printf " -%s", group[p]
			print "/" server "."
		}'
}
