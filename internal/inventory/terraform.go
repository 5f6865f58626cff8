package inventory

import (
	"slices"

	"github.com/castoff-cli/castoff/internal/fault"
)

// isTerraform reports whether root is the output of terraform output -json.
func isTerraform(root node) bool {
	return root.kind == mapping && len(root.items) > 0 && !slices.ContainsFunc(root.items, func(n node) bool { return !n.has("value") })
}

// An output is one of Terraform's, and the hosts that it would give.
type output struct {
	name  string
	value node
	rows  []row
	// secret is set if it is sensitive, and holds nothing that only a host would.
	secret bool
}

// couldHoldHosts goes by the shape of the value alone. An empty one counts,
// since its machines may be stopped, and those of another are then not meant.
func (o output) couldHoldHosts() bool {
	if o.value.kind < list {
		return isBlank(o.value) || isAddress(o.value.text) && !o.secret
	}
	return isBlank(o.value) || holdsIP(o.value) || slices.ContainsFunc(o.rows, func(r row) bool { return r.hasAddress || r.isValid() })
}

func isBlank(n node) bool {
	return n.text == "" && !slices.ContainsFunc(n.items, func(item node) bool { return !isBlank(item) })
}

// addOutputs makes a group of each output that could hold hosts, or that isNamed in a limit.
func addOutputs(t *tableReader, file string, root node, isNamed func(string) bool) error {
	var likely, named []output
	var words []string
	for _, n := range root.items {
		value, _ := n.get("value")
		sensitive, _ := n.get("sensitive")
		o := output{name: n.key, value: value, secret: sensitive.text == "true" && !holdsIP(value)}
		o.rows = readValue(t, value, origin{file: file, label: n.key, groups: []string{n.key}})
		switch {
		case o.couldHoldHosts():
			likely = append(likely, o)
		case isNamed(o.name):
			named = append(named, o)
		case slices.ContainsFunc(o.rows, row.isValid):
			words = append(words, o.name)
		}
	}
	// A list of secrets is never dialled for want of anything else.
	if len(likely) == 1 && likely[0].secret && !isNamed(likely[0].name) && !slices.ContainsFunc(likely[0].rows, func(r row) bool { return r.hasAddress }) {
		likely, words = nil, append(words, likely[0].name)
	}
	if len(likely)+len(named) == 0 {
		hint := "an output must be an address, or a list or map of addresses or of objects with an address"
		if words != nil {
			hint = "if one of these is a host's name, add " + limitChoices(words)
		}
		return fault.WithHint(place{file: file}.errorf("no output holds hosts"), hint)
	}
	choice := &outputChoice{file: file}
	for _, o := range likely {
		choice.groups = append(choice.groups, o.name)
	}
	var rows []row
	for _, o := range append(likely, named...) {
		t.catalog.group(o.value.at(file), o.name)
		rows = append(rows, o.rows...)
	}
	return t.addRows(rows, choice)
}
