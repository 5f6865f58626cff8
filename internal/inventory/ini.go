package inventory

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

var (
	childLine = regexp.MustCompile(`^([^:\]\s]+)\s*(?:[#;].*)?$`)
)

// isINI reports whether text has a section or a variable, which a plain list has not.
func isINI(text string) bool {
	for _, line := range lines(text) {
		line, _, _ = strings.Cut(line, "#")
		if line[0] == '[' && sectionLine.MatchString(line) || strings.Contains(line, "=") {
			return true
		}
	}
	return false
}

func (a *ansibleReader) parseINI(file, text string) error {
	current, kind := a.catalog.ungrouped, "hosts"
	known := len(a.catalog.groups)
	declared := map[*group]bool{}
	for n, line := range lines(text) {
		at := place{file, n}
		var err error
		var section []string
		if line[0] == '[' {
			section = sectionLine.FindStringSubmatch(line)
		}
		switch {
		case section != nil:
			if current, kind = a.catalog.group(at, section[1]), section[2]; kind == "" {
				kind = "hosts"
			}
			if kind != "hosts" && kind != "children" && kind != "vars" {
				err = fmt.Errorf("unknown kind of section %s; write [GROUP], [GROUP:children] or [GROUP:vars]", show(kind))
			}
			declared[current] = declared[current] || kind != "vars"
		case line[0] == '[' && line[len(line)-1] == ']' && !isIP(line[1:len(line)-1]):
			err = errors.New("a section's name cannot hold spaces or brackets")
		case kind == "hosts":
			err = a.addINIHosts(at, current, line)
		case kind == "children":
			if m := childLine.FindStringSubmatch(line); m != nil {
				current.adopt(a.catalog.group(at, m[1]))
			} else {
				err = errors.New("expected the name of a group")
			}
		default:
			if name, value, found := strings.Cut(line, "="); found {
				err = a.set(current, iniVariable(at, strings.TrimSpace(name), strings.TrimSpace(value)))
			} else {
				err = errors.New("expected NAME=VALUE")
			}
		}
		if err != nil {
			return at.wrap(err)
		}
	}
	for _, g := range a.catalog.groups[known:] {
		if !declared[g] {
			return g.at.errorf("the group %s has no section of its own; check its spelling", show(g.name))
		}
	}
	return nil
}

func iniVariable(at place, name, value string) variable {
	v := variable{name: name, text: iniValue(value), at: at, kind: scalar}
	if v.text == "" && strings.HasPrefix(value, "None") {
		v.kind = null
	}
	if strings.HasPrefix(value, "[") || strings.HasPrefix(value, "{") {
		v.form = python
	}
	return v
}

func (a *ansibleReader) addINIHosts(at place, g *group, line string) error {
	words, err := splitWords(line, true)
	if err != nil || len(words) == 0 {
		return err
	}
	if strings.Contains(words[0], "=") {
		return errors.New("expected a host, but found a variable; those of a group go under [GROUP:vars]")
	}
	var vars variables
	for i, word := range words[1:] {
		if word == ";" {
			break
		}
		name, value, found := strings.Cut(word, "=")
		if !found || name == "" {
			return fmt.Errorf("word %d is not NAME=VALUE; put a value with spaces in quotes, and no spaces around =", i+2)
		}
		vars = vars.with(iniVariable(at, name, value))
	}
	return a.addAnsibleHosts(at, g, words[0], vars)
}
