package document

import (
	"slices"
	"strings"
)

// Variable is one of Ansible's. A null one counts as not set.
type Variable struct {
	Name, Text string
	At         Place
	Kind       Kind
	// Form, Items and Reformatted are those of the [Node].
	Form        Form
	Items       []Node
	Reformatted bool
}

// Variables holds later ones last.
type Variables []Variable

// With adds v. One that is a connection variable but for its capitals is marked as such.
func (vs Variables) With(v Variable) Variables {
	if name := strings.ToLower(v.Name); name != v.Name && strings.HasPrefix(name, "ansible_") {
		vs = append(vs, Variable{Name: name, At: v.At, Kind: Miscased})
	}
	return append(vs, v)
}

// Find returns the last variable of that name.
func (vs Variables) Find(name string) (Variable, bool) {
	for _, v := range slices.Backward(vs) {
		if v.Name == name {
			return v, true
		}
	}
	return Variable{}, false
}

// Variable returns an item of a mapping as a variable.
func (n Node) Variable(file string) Variable {
	v := Variable{Name: n.Key, Text: n.Text, At: n.At(file), Kind: n.Kind, Form: n.Form, Items: n.Items, Reformatted: n.reformatted}
	if n.Kind == List && len(n.Items) > 0 && n.Key == "ansible_winrm_transport" {
		v.Kind = Scalar
		for _, item := range n.Items {
			v.Text += item.Text + ","
		}
	}
	return v
}

// Variables returns the items of a mapping.
func (n Node) Variables(file string) Variables {
	var vs Variables
	for _, item := range n.Items {
		vs = vs.With(item.Variable(file))
	}
	return vs
}

// IsTemplate reports whether Ansible would take s for a Jinja template.
func IsTemplate(s string) bool {
	return strings.Contains(s, "{{") || strings.Contains(s, "{%") || strings.Contains(s, "{#")
}

// CellPrefix keeps a wanted column or field apart from the variables that say how to connect.
const CellPrefix = " "
