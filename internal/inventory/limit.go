package inventory

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/castoff-cli/castoff/internal/fault"
)

// limiter applies the values of --limit.
type limiter struct {
	*selection
	// named marks the hosts that a limit asks for by name, or by their group's.
	named []bool
	// excluded holds the terms that follow a "!".
	excluded map[string]bool
	// unmatched counts the terms that match nothing.
	unmatched int
	// results is the last file of results, and unreported marks the hosts that it does not mention.
	results    string
	unreported []bool
}

// A term is one part of a limit.
type term struct {
	// operator is "!", "&" or "".
	operator  string
	hosts     []*entry
	isResults bool
}

// narrow returns the hosts that the limits keep. After a refusal these are the ones
// that were probably meant, so that their own faults can be named too.
func (s *selection) narrow() []*entry {
	c := s.catalog
	l := limiter{selection: s, named: make([]bool, len(c.hosts)), excluded: map[string]bool{}, unreported: make([]bool, len(c.hosts))}
	// candidates is what would be selected if every host needed another try.
	selected, candidates := slices.Clone(c.hosts), slices.Clone(c.hosts)
	var emptied string
	for _, limit := range s.query.Limits {
		terms, err := l.parse(limit)
		s.refusal.add(fault.Field("Limits", err))
		if selected = l.apply(terms, selected); len(selected) == 0 && emptied == "" {
			emptied = limit
		}
		for i, t := range terms {
			if t.isResults && t.operator != "!" {
				terms[i].hosts = c.hosts
			}
		}
		candidates = l.apply(terms, candidates)
	}
	switch {
	case len(selected) > 0 || s.refusal.all != nil:
	case len(candidates) > 0:
		s.refusal.add(fault.Field("Limits", place{file: l.results}.wrap(ErrNothingToRetry)))
	default:
		s.refusal.add(fault.Field("Limits", fault.Hintf(l.hintGroups(), "--limit %s leaves none of the %d hosts", show(emptied), len(c.hosts))))
	}
	selected = slices.DeleteFunc(selected, l.refuseUnchosen)
	l.checkNames(selected)
	l.tellOfUnreported(selected)
	return selected
}

func (l *limiter) hintGroups() string {
	hint := "castoff hosts, without --limit, lists the hosts"
	var groups []string
	for _, g := range l.catalog.groups[2:] {
		groups = append(groups, g.name)
	}
	if len(groups) > 0 {
		hint += "; the groups are " + some(groups)
	}
	return hint
}

// limitsName reports whether a limit has name as a term. It does not need the catalog.
func (s *selection) limitsName(name string) bool {
	return slices.ContainsFunc(s.query.Limits, func(limit string) bool {
		return slices.Contains(strings.FieldsFunc(limit, func(r rune) bool { return strings.ContainsRune(",:!& \t\n", r) }), name)
	})
}

// refuseUnchosen refuses a host of one of several outputs, unless the limits named it or left the others out.
func (l *limiter) refuseUnchosen(e *entry) bool {
	if e.choice == nil || l.named[e.index] || !slices.ContainsFunc(e.choice.groups, func(name string) bool {
		return !l.excluded[name] && !slices.Contains(e.groups, l.catalog.groupByName[name])
	}) {
		return false
	}
	l.refusal.addFor(e.name, "outputs", e.choice.file, func([]string) error {
		var names []string
		for _, name := range e.choice.groups {
			names = append(names, show(name))
		}
		return fault.Hintf("add "+limitChoices(e.choice.groups)+"; commas join several",
			"%s: several outputs could hold hosts: %s", e.choice.file, strings.Join(names, ", "))
	})
	return true
}

// checkNames refuses one name for two selected hosts.
func (l *limiter) checkNames(selected []*entry) {
	in := make([]bool, len(l.catalog.hosts))
	for _, e := range selected {
		in[e.index] = true
	}
	for _, e := range slices.Backward(selected) {
		for _, other := range l.catalog.byName[e.name] {
			if other != e && in[other.index] && e.flaw == nil && other.flaw == nil {
				l.refusal.addFor(e.name, "name", e.name, func([]string) error {
					return fault.WithHint(e.at.errorf("%s is %s here, but %s at %s", show(e.name), e.target, other.target, other.at),
						"give each its own name, or choose one group with --limit")
				})
			}
		}
	}
}

// split returns the terms of a limit. As in Ansible, colons separate them
// only where there is no comma.
func (l *limiter) split(limit string) []string {
	limit = strings.TrimSpace(limit)
	if path, isFile := strings.CutPrefix(limit, "@"); isFile {
		if _, err := os.Stat(path); err == nil || !strings.ContainsAny(path, ",!&") {
			return []string{limit}
		}
	}
	bare := strings.TrimLeft(limit, "!&")
	switch {
	case len(l.catalog.byName[bare]) > 0 || isIP(bare):
		return []string{limit}
	case strings.Contains(limit, ",") || strings.Contains(limit, "://"):
		return splitOutsideBrackets(limit, ",")
	}
	var terms []string
	for _, term := range splitOutsideBrackets(limit, ": \t\n") {
		// Unlike Ansible's, a name here may end in a port.
		if len(terms) > 0 && portPattern.MatchString(term) && l.catalog.groupByName[term] == nil && l.catalog.byName[term] == nil {
			terms[len(terms)-1] += ":" + term
		} else {
			terms = append(terms, term)
		}
	}
	return terms
}

var portPattern = regexp.MustCompile(`^\[?\d[\d*?\[\]:-]*$`)

// broad matches the terms that take hosts without naming them or their group.
var broad = regexp.MustCompile(`^all($|\[)|^[~@]|[*?]`)

// parse finds the hosts of each term. One that matches nothing is an error, and stands for the nearest name.
func (l *limiter) parse(limit string) ([]term, error) {
	words := l.split(limit)
	if len(words) == 0 {
		return []term{{}}, errors.New("--limit: the value is empty")
	}
	terms := make([]term, len(words))
	var errs, unmatched []error
	corrected := true
	for i, word := range words {
		t := &terms[i]
		if (word[0] == '!' || word[0] == '&') && len(l.catalog.byName[word]) == 0 {
			t.operator, word = word[:1], word[1:]
		}
		matched, err := l.find(t, word)
		if errs = append(errs, err); err != nil || matched {
			continue
		}
		near := l.nearest(word)
		text := "--limit: no host or group matches " + show(word)
		if corrected = corrected && near != ""; near != "" {
			text += "; the nearest is " + show(near)
			words[i] = t.operator + near
			_, _ = l.find(t, near)
		}
		unmatched = append(unmatched, errors.New(text))
	}
	if unmatched != nil {
		hint, separator := l.hintGroups(), ","
		if !strings.Contains(limit, ",") && !strings.ContainsAny(strings.Join(words, ""), ": ") {
			separator = ":"
		}
		if corrected {
			hint = "if that is meant, change the limit to --limit " + quote(strings.Join(words, separator))
		}
		errs = append(errs, fault.WithHint(errors.Join(unmatched...), hint))
	}
	return terms, fault.Join(errs...)
}

// nearest returns a term like word that matches, or "".
func (l *limiter) nearest(word string) string {
	// Each search goes through every host.
	if l.unmatched++; l.unmatched > maxOfAKind || strings.ContainsAny(word, "*?~") || len(word) > maxNameLength {
		return ""
	}
	name, _, _ := strings.Cut(word, "[")
	near := l.catalog.nearest(name)
	if near == "" {
		return ""
	}
	if _, matched, _ := l.catalog.pattern(near + word[len(name):]); !matched {
		return ""
	}
	return near + word[len(name):]
}

// find gives t the hosts of a term without its operator.
func (l *limiter) find(t *term, word string) (matched bool, err error) {
	if path, isFile := strings.CutPrefix(word, "@"); isFile {
		return true, l.readFile(t, path)
	}
	if t.hosts, matched, err = l.catalog.pattern(word); err != nil {
		return false, fmt.Errorf("--limit %s: %w", show(word), err)
	}
	if g := l.catalog.groupByName[word]; g != nil && t.operator != "" {
		t.hosts = g.members() // Where a host has the same name, Ansible takes the group only here.
	}
	if t.operator == "!" {
		l.excluded[word] = true
	} else if !broad.MatchString(word) {
		l.name(t.hosts)
	}
	return matched, nil
}

func (l *limiter) name(hosts []*entry) {
	for _, e := range hosts {
		l.named[e.index] = true
	}
}

// apply returns those of hosts that a limit keeps. Whatever their order, plain
// terms are joined, then those with & intersect, and those with ! take away.
func (l *limiter) apply(terms []term, hosts []*entry) []*entry {
	n := len(l.catalog.hosts)
	joined, dropped, anyPlain := make([]bool, n), make([]bool, n), false
	for _, t := range terms {
		marks := dropped
		switch t.operator {
		case "":
			marks, anyPlain = joined, true
		case "&":
			marks = make([]bool, n)
		}
		for _, e := range t.hosts {
			marks[e.index] = true
		}
		for i := 0; t.operator == "&" && i < n; i++ {
			dropped[i] = dropped[i] || !marks[i]
		}
	}
	return slices.DeleteFunc(hosts, func(e *entry) bool { return anyPlain && !joined[e.index] || dropped[e.index] })
}
