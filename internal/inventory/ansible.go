package inventory

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// addAnsibleHosts adds the hosts of a pattern by Ansible's rules: the name
// alone identifies a host, and a port is no part of it.
func (a *ansibleReader) addAnsibleHosts(at place, g *group, pattern string, vars variables) error {
	vars = slices.Clip(vars) // The hosts of a range share them.
	return expand(pattern, func(name string) error {
		// A name that is no address is fine as long as ansible_host gives one.
		t, err := splitTarget(name)
		port := 0
		if err != nil {
			t = target{}
		} else if t.transport == "" && t.user == "" {
			name, port, t.port = t.address, t.port, 0
		}
		var e *entry
		if known := a.catalog.byName[name]; len(known) > 0 {
			e = known[0]
			e.inFile = true
		} else if e, err = a.catalog.create(at, name, t, false); err != nil {
			return err
		}
		if !e.inAnsible {
			e.inAnsible, e.file = true, a.file
		}
		a.catalog.mentions++
		a.hasSource = a.hasSource || !a.isListing
		if port != 0 {
			v := variable{name: "ansible_port", text: strconv.Itoa(port), at: at, kind: scalar}
			if old, found := e.vars.find(v.name); found && old.text != v.text {
				return fmt.Errorf("%s has another port at %s, and Ansible treats both as one host; "+
					"give each its own name, with ansible_host and ansible_port", show(name), old.at)
			}
			e.vars = append(e.vars, v)
		}
		if e.vars == nil {
			e.vars = vars
		} else {
			e.vars = append(e.vars, vars...)
		}
		if g != nil {
			g.include(e)
		}
		return nil
	})
}

func isAnsible(root node) bool {
	return root.kind == mapping && (root.has("_meta") || slices.ContainsFunc(root.items, func(g node) bool {
		return g.has("hosts") || g.has("children") || g.has("vars")
	}))
}

// addAnsibleTree reads a YAML inventory, or the output of ansible-inventory
// --list, which differs in having lists of names where YAML has mappings.
func (a *ansibleReader) addAnsibleTree(file string, root node) error {
	if err := checkKeys(file, root); err != nil {
		return err
	}
	meta, isListing := root.get("_meta")
	if a.isListing = isListing; isListing {
		a.file = ""
	}
	for _, n := range root.items {
		if n.key != "_meta" {
			if _, err := a.addAnsibleGroup(file, n); err != nil {
				return err
			}
		}
	}
	hostvars, _ := meta.get("hostvars")
	for _, n := range hostvars.items {
		if len(a.catalog.byName[n.key]) == 0 {
			continue // As in Ansible, only a group makes a host.
		}
		if err := a.addAnsibleHost(file, nil, n); err != nil {
			return err
		}
	}
	return nil
}

// checkKeys refuses a repeated key. Ansible would drop the first one's hosts.
func checkKeys(file string, n node) error {
	if n.kind != mapping {
		return nil
	}
	seen := map[string]int32{}
	for _, item := range n.items {
		if line, found := seen[item.key]; found {
			return item.at(file).errorf("%s is also at line %d, and YAML keeps only one of them; join the two", show(item.key), line)
		}
		seen[item.key] = item.line
	}
	return nil
}

func (a *ansibleReader) addAnsibleGroup(file string, n node) (*group, error) {
	g := a.catalog.group(n.at(file), n.key)
	switch n.kind {
	case null:
		return g, nil
	case list:
		n.items = []node{{key: "hosts", kind: list, items: n.items, line: n.line}}
	case mapping:
	default:
		return nil, n.at(file).errorf("the group %s must hold hosts, children or vars", show(n.key))
	}
	if err := checkKeys(file, n); err != nil {
		return nil, err
	}
	for _, part := range n.items {
		if err := a.addGroupPart(file, g, part); err != nil {
			return nil, err
		}
	}
	return g, nil
}

func (a *ansibleReader) addGroupPart(file string, g *group, part node) error {
	switch part.key {
	case "hosts":
		hosts := named(part)
		last := make(map[string]int, len(hosts))
		for i, n := range hosts {
			last[n.key] = i
		}
		for _, n := range hosts {
			// Of a repeated key, YAML keeps the last value.
			if err := a.addAnsibleHost(file, g, hosts[last[n.key]]); err != nil {
				return err
			}
		}
	case "children":
		if err := checkKeys(file, part); err != nil {
			return err
		}
		for _, n := range named(part) {
			child, err := a.addAnsibleGroup(file, n)
			if err != nil {
				return err
			}
			g.adopt(child)
		}
	case "vars":
		if part.kind != mapping && part.kind != null {
			return part.at(file).errorf("vars must hold lines of NAME: VALUE")
		}
		for _, n := range part.items {
			if err := a.set(g, n.variable(file)); err != nil {
				return n.at(file).wrap(err)
			}
		}
	default:
		// Ansible skips it with a warning, and with it perhaps half the fleet.
		return part.at(file).errorf("the group %s holds %s, but only hosts, children and vars belong there; check the indentation",
			show(g.name), show(part.key))
	}
	return nil
}

// named returns the items of a mapping, and turns bare names into such items.
func named(n node) []node {
	switch {
	case n.isText():
		return []node{{key: n.text, line: n.line}}
	case n.kind != list:
		return n.items
	}
	items := make([]node, 0, len(n.items))
	for _, item := range n.items {
		if item.kind == mapping {
			items = append(items, item.items...)
		} else {
			items = append(items, node{key: item.text, line: item.line})
		}
	}
	return items
}

func (a *ansibleReader) addAnsibleHost(file string, g *group, n node) error {
	at := n.at(file)
	switch {
	case n.kind != mapping && n.kind != null:
		return at.errorf("the host %s must hold lines of NAME: VALUE, or nothing; check the indentation", show(n.key))
	case n.kind == null && strings.Contains(n.key, "="):
		return at.errorf("in YAML, a host's variables go on lines of their own below it, as NAME: VALUE")
	}
	return at.wrap(a.addAnsibleHosts(at, g, n.key, n.variables(file)))
}
