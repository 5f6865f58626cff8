package inventory

import (
	"regexp"
	"slices"
	"strings"
)

// A record is a table's row, or an object or a text of JSON or YAML, as it was written.
type record struct {
	at     place
	fields []field
	// key is its name in a map. label is its path in a document, and is empty in a table.
	key, label string
	groups     []string
	vars       variables
	// needsAddress says that a name alone makes no host.
	needsAddress bool
}

type field struct {
	*column
	text string
}

// placeholder is what exports write in place of no value.
var placeholder = regexp.MustCompile(`(?i)^([-–—?]+|#?n/?a|nan|<?none>?|null|unknown)$`)

func (f field) value() string {
	if len(f.text) <= len("unknown") && placeholder.MatchString(f.text) {
		return ""
	}
	return f.text
}

// holdsIP reports whether f is an address under a heading that means nothing to castoff or the payload.
func (f field) holdsIP() bool { return f.role == unused && !f.wanted && isIP(withoutPrefix(f.text)) }

// best returns the field of that role with the lowest rank, of those that pass. Its column is nil if there is none.
func (r *record) best(role role, pass func(field) bool) (best field) {
	for _, f := range r.fields {
		if f.role == role && (best.column == nil || f.rank < best.rank) && pass(f) {
			best = f
		}
	}
	return best
}

func hasValue(f field) bool { return f.value() != "" }
func hasText(f field) bool  { return f.text != "" }
func exists(field) bool     { return true }

func (r *record) putVariable(c *column, text string) {
	if trimmed := strings.TrimSpace(text); c.role == roleVariable && trimmed != "" {
		v := variable{name: c.variable, text: trimmed, at: r.at, kind: scalar}
		if c.variable == "ansible_password" {
			v.text, v.kind = text, literal
		}
		r.vars = r.vars.with(v)
	}
}

// An origin is where a node lies in a document, and what that makes of it.
type origin struct {
	file, label, key string
	groups           []string
	// bare says that the user chose the whole value, so a name alone makes a host.
	bare bool
}

// lone is the column of an address that is in no object.
var lone = &column{role: roleAddress}

// recordOf reads an object, or a text that is an address.
func (t *tableReader) recordOf(n node, o origin) record {
	r := record{at: n.at(o.file), key: o.key, label: o.label, groups: o.groups, needsAddress: !o.bare || holdsIP(n)}
	if n.kind != mapping {
		if r.fields = []field{{column: lone}}; n.text != "true" && n.text != "false" {
			r.fields[0].text = strings.TrimSpace(n.text)
		}
		return r
	}
	keys := make([]string, len(n.items))
	for i, item := range n.items {
		keys[i] = item.key
		f := field{t.column(item.key), strings.TrimSpace(item.text)}
		switch {
		case f.role == roleVariable && item.key == f.variable:
			r.vars = r.vars.with(item.variable(o.file))
		case f.role == roleGroups:
			for _, group := range item.items {
				f.text += "," + group.text
			}
		case item.key == "type" && (f.text == "ssh" || f.text == "winrm"):
			f.column = t.column("transport")
		default:
			r.putVariable(f.column, item.text)
		}
		r.fields = append(r.fields, f)
	}
	for _, name := range t.wanted {
		// Of two fields that could be meant, neither is taken, and the host lacks the variable.
		if i, _ := matchHeading(keys, name); i >= 0 && n.items[i].kind != null {
			v := n.items[i].variable(o.file)
			v.name = cellPrefix + name
			r.vars = append(r.vars, v)
		}
	}
	return r
}

// holdsIP reports whether there is an IP address anywhere in n.
func holdsIP(n node) bool {
	return isIP(withoutPrefix(n.text)) || slices.ContainsFunc(n.items, holdsIP)
}

// isObject tells a host's fields from a map of hosts.
func (t *tableReader) isObject(n node) bool {
	hasWord := false
	for _, item := range n.items {
		c := t.meaning(item.key)
		if item.kind >= list || slices.Contains(alsoHostNames, item.key) && !c.chosen {
			continue
		}
		isWord := item.text != "" && !isAddress(item.text)
		if hasWord = hasWord || isWord; c.namesHost() || c.role != unused && isWord {
			return true
		}
	}
	// Addresses among other things are the fields of one machine.
	return hasWord && holdsIP(n)
}

// couldBeMap reports whether an object may be a map of hosts, one of them called "host" or "SERVER".
func (t *tableReader) couldBeMap(object node) bool {
	return len(object.items) > 1 && slices.ContainsFunc(object.items, func(item node) bool { return t.meaning(item.key).role == unused }) &&
		!slices.ContainsFunc(object.items, func(item node) bool {
			return t.meaning(item.key).role == roleAddress || !alike(object.items[0].text, item.text)
		})
}
