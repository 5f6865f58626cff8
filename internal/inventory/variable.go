package inventory

import (
	"slices"
	"strings"
)

// variable is one of Ansible's. A null one counts as not set.
type variable struct {
	name, text string
	at         place
	kind       kind
	// form, items and reformatted are those of the [node].
	form        form
	items       []node
	reformatted bool
}

// variables holds later ones last.
type variables []variable

// with adds v. One that is a connection variable but for its capitals is marked as such.
func (vs variables) with(v variable) variables {
	if name := strings.ToLower(v.name); name != v.name && strings.HasPrefix(name, "ansible_") {
		vs = append(vs, variable{name: name, at: v.at, kind: miscased})
	}
	return append(vs, v)
}

func (vs variables) find(name string) (variable, bool) {
	for _, v := range slices.Backward(vs) {
		if v.name == name {
			return v, true
		}
	}
	return variable{}, false
}

func (n node) variable(file string) variable {
	v := variable{name: n.key, text: n.text, at: n.at(file), kind: n.kind, form: n.form, items: n.items, reformatted: n.reformatted}
	if n.kind == list && len(n.items) > 0 && n.key == "ansible_winrm_transport" {
		v.kind = scalar
		for _, item := range n.items {
			v.text += item.text + ","
		}
	}
	return v
}

func (n node) variables(file string) variables {
	var vs variables
	for _, item := range n.items {
		vs = vs.with(item.variable(file))
	}
	return vs
}

func isTemplate(s string) bool {
	return strings.Contains(s, "{{") || strings.Contains(s, "{%") || strings.Contains(s, "{#")
}

// cellPrefix keeps a wanted column or field apart from the variables that say how to connect.
const cellPrefix = " "
