package inventory

import (
	"slices"
	"strconv"
)

// addValue reads a value that is all hosts, such as that of one output.
func addValue(t *tableReader, file string, n node) error {
	rows := readValue(t, n, origin{file: file, label: "value", bare: true})
	if n.kind == mapping && len(rows) > 0 && !t.isObject(n) && !holdsIP(n) &&
		!slices.ContainsFunc(rows, func(r row) bool { return r.hasAddress || isAddress(r.address) }) &&
		slices.ContainsFunc(n.items, func(item node) bool { return item.kind == mapping && !t.isObject(item) || item.kind == null }) {
		return n.at(file).errorf("found no hosts; in an Ansible inventory they go under GROUP: and then hosts:")
	}
	if n.kind == list && slices.ContainsFunc(n.items, func(item node) bool { return item.has("tasks") || item.has("roles") && item.has("hosts") }) {
		return n.at(file).errorf("this is an Ansible playbook, not an inventory")
	}
	return t.addRows(rows, nil)
}

// readValue finds the addresses and objects in n, however deep in lists and maps.
func readValue(t *tableReader, n node, o origin) []row {
	var records []record
	var maps []int
	var walk func(n node, o origin)
	walk = func(n node, o origin) {
		if n.kind < list || n.kind == mapping && t.isObject(n) {
			if n.kind == mapping && t.couldBeMap(n) {
				maps = append(maps, len(records))
			}
			records = append(records, t.recordOf(n, o))
			return
		}
		if o.key != "" {
			// Not a child group: two outputs may have this key, and must not share hosts.
			o.groups = append(slices.Clip(o.groups), o.key)
		}
		for i, item := range n.items {
			inner := o
			if inner.key, inner.label = item.key, o.label+"."+item.key; n.kind == list {
				inner.label = o.label + "[" + strconv.Itoa(i) + "]"
			}
			walk(item, inner)
		}
	}
	walk(n, o)
	rows := t.rows(records)
	for _, i := range maps {
		rows[i].flaw = &flaw{at: rows[i].at, text: "cannot tell whether it is one host or a map of hosts",
			hint: "write several hosts as a list, or one host's address under the key address"}
	}
	return rows
}
