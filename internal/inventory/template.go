package inventory

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

var (
	errVault    = errors.New("it is encrypted with Ansible Vault, which castoff cannot read")
	errTemplate = errors.New("it is a template that does more than refer to variables, and castoff evaluates no filter, lookup or condition")

	identifier = regexp.MustCompile(`^\s*([A-Za-z_]\w*)`)
	plainKey   = regexp.MustCompile(`^(?:\.(\w+)|\[\s*(?:(-?\d+)|'([^'\\]*)'|"([^"\\]*)")\s*\])`)
)

// hintTemplate is the cure for a template that cannot be filled in.
const hintTemplate = "write a plain value, or a reference to a variable that the inventory sets, as in '{{ name }}'"

// maxReferences ends a template that refers to itself, or that multiplies.
const maxReferences = 100

// undefinedError is a reference that leads nowhere.
type undefinedError string

func (e undefinedError) Error() string {
	return "it is a template that refers to " + show(string(e)) + ", which the inventory does not set"
}

// filler fills in the references of one value.
type filler struct {
	*scopes
	references int
}

// scoped is a value, and the host whose variables its templates refer to.
type scoped struct {
	variable
	host *entry
}

// plain returns v as a plain value.
func (f *filler) plain(v scoped) (string, error) {
	switch {
	case v.kind == vault || strings.HasPrefix(v.text, vaultMark):
		return "", errVault
	case v.kind == miscased:
		return "", errors.New("its name has capital letters, so Ansible would not use it; write it in lower case")
	case v.kind >= list:
		return "", errors.New("it is a list, a mapping or a template without quotes, not a plain value")
	case v.kind == literal || !isTemplate(v.text):
		return v.text, nil
	}
	var filled strings.Builder
	for rest := v.text; ; {
		before, after, found := strings.Cut(rest, "{{")
		if isTemplate(before) {
			return "", errTemplate
		}
		if filled.WriteString(before); !found {
			return filled.String(), nil
		}
		value, after, err := f.reference(v.host, after, "}}")
		if err != nil {
			return "", err
		}
		filled.WriteString(value)
		rest = after
	}
}

// reference reads one that ends in closer, such as net.mgmt or hostvars['db'].ip, and returns its text.
func (f *filler) reference(host *entry, s, closer string) (text, rest string, err error) {
	v, rest, err := f.locate(host, s, closer)
	if err != nil {
		return "", "", err
	}
	if v.kind >= list {
		return "", "", errors.New("it is a template that refers to a list, a mapping or a template without quotes, where only a plain value fits")
	}
	if v.reformatted {
		return "", "", fmt.Errorf("it is a template that refers to a number at %s, which Ansible would spell in another way; put that in quotes", v.at)
	}
	text, err = f.plain(v)
	return text, rest, err
}

// locate returns what a reference leads to.
func (f *filler) locate(host *entry, s, closer string) (v scoped, rest string, err error) {
	if f.references++; f.references > maxReferences {
		return v, "", errors.New("it is a template that refers to itself, or to too many others")
	}
	m := identifier.FindStringSubmatch(s)
	if m == nil {
		return v, "", errTemplate
	}
	path, rest := []string{m[1]}, s[len(m[0]):]
	for {
		var key string
		if m := plainKey.FindStringSubmatch(rest); m != nil {
			key, rest = strings.Join(m[1:], ""), rest[len(m[0]):]
		} else if inner, found := strings.CutPrefix(rest, "["); !found {
			break
		} else if key, rest, err = f.reference(host, inner, "]"); err != nil {
			return v, "", err
		}
		path = append(path, key)
	}
	rest, closed := strings.CutPrefix(strings.TrimLeft(rest, " \t\n"), closer)
	if !closed {
		return v, "", errTemplate
	}
	if v, err = f.follow(host, path); err == nil && v.kind == null {
		err = undefinedError(strings.Join(path, "."))
	}
	return v, rest, err
}

// follow returns what path leads to, which is null if there is nothing.
func (f *filler) follow(host *entry, path []string) (scoped, error) {
	if path[0] == "hostvars" && len(path) > 2 {
		others := f.catalog.byName[path[1]]
		if len(others) != 1 {
			return scoped{}, nil
		}
		host, path = others[0], path[2:]
	}
	if path[0] == "groups" && len(path) == 2 && f.catalog.groupByName[path[1]] != nil {
		names := variable{kind: list}
		for _, e := range f.members(f.catalog.groupByName[path[1]]) {
			names.items = append(names.items, node{text: e.name, kind: literal})
		}
		return scoped{names, host}, nil
	}
	if path[0] == "groups" && len(path) == 3 {
		if g := f.catalog.groupByName[path[1]]; g != nil {
			if e, found := index(f.members(g), path[2]); found {
				return scoped{variable{text: e.name, kind: literal}, host}, nil
			}
		}
		return scoped{}, nil
	}
	if text := f.builtIn(host, path[0]); text != "" && len(path) == 1 {
		return scoped{variable{text: text, kind: literal}, host}, nil
	}
	v, err := f.find(host, path[0])
	for _, key := range path[1:] {
		if v.kind == vault || v.kind == scalar && isTemplate(v.text) {
			return scoped{}, errors.New("it is a template that takes a part of an encrypted value, or of another template")
		}
		n := node{kind: v.kind, items: v.items}
		item, _ := n.get(key)
		if n.kind == list {
			item, _ = index(n.items, key)
		}
		v = item.variable(v.at.file)
	}
	return scoped{v, host}, err
}

// index counts from the end if key is negative.
func index[T any](items []T, key string) (item T, found bool) {
	i, err := strconv.Atoi(key)
	if i < 0 {
		i += len(items)
	}
	if err != nil || i < 0 || i >= len(items) {
		return item, false
	}
	return items[i], true
}

// builtIn returns a variable that Ansible itself sets, or "".
func (f *filler) builtIn(host *entry, name string) string {
	var path string
	switch {
	case name == "inventory_hostname" || name == "inventory_hostname_short" && isIP(host.name):
		return host.name
	case name == "inventory_hostname_short":
		short, _, _ := strings.Cut(host.name, ".")
		return short
	case name == "inventory_file" && host.file != "":
		path = host.file
	case name == "inventory_dir" && host.file != "":
		path = filepath.Dir(host.file)
	case name == "playbook_dir" && f.playbookDir != "":
		path = f.playbookDir
	default:
		return ""
	}
	path, _ = filepath.Abs(path)
	return path
}
