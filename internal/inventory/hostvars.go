package inventory

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/castoff-cli/castoff/internal/fault"
)

// hostVars gives hosts their values of the query's variables.
type hostVars struct {
	*scopes
	// shared holds what a variable without templates comes to, so that a group's
	// value is spelt and kept once, however many hosts have it.
	shared map[source]string
	// distinct does as much for the memory of the others.
	distinct map[string]string
}

// A source is where a value was written. JSON may have all of them on one line.
type source struct {
	name, text string
	at         place
	kind       kind
	items      *node
}

func (s *scopes) newHostVars() *hostVars {
	return &hostVars{s, map[source]string{}, map[string]string{}}
}

// of returns NAME=VALUE, or "" if e lacks the variable, and where that was written.
func (h *hostVars) of(e *entry, name string) (string, place, error) {
	v, err := h.lookUp(e, name)
	if err != nil || v.kind == null {
		return "", v.at, err
	}
	entry, err := h.spell(name, scoped{v, e})
	switch {
	case errors.Is(err, errVault):
		err = fault.WithHint(err, "decrypt it into a variable of your shell, and pass that with -e")
	case err != nil && fault.Hint(err) == "":
		err = fault.WithHint(err, hintTemplate)
	}
	return entry, v.at, err
}

// lookUp follows Ansible's precedence, in which a cell counts as a variable on the host's line.
func (h *hostVars) lookUp(e *entry, name string) (variable, error) {
	f := filler{scopes: h.scopes}
	if text := f.builtIn(e, name); text != "" {
		return variable{text: text, kind: literal}, nil
	}
	layers, err := h.layers(e)
	for _, vs := range slices.Backward(layers) {
		for i, v := range slices.Backward(vs) {
			if v.name == name {
				return v, err
			}
			if v.name != cellPrefix+name {
				continue
			}
			if other, found := vs[:i].find(v.name); found && other.at.file == v.at.file && other.text != v.text {
				return v, fmt.Errorf("it has another value at %s; keep one", other.at)
			}
			return v, err
		}
	}
	return variable{}, err
}

func (h *hostVars) spell(name string, v scoped) (string, error) {
	key := source{name: name, text: v.text, at: v.at, kind: v.kind}
	if len(v.items) > 0 {
		key.items = &v.items[0]
	}
	if entry, found := h.shared[key]; found {
		return entry, nil
	}
	r := renderer{scopes: h.scopes, verbatim: strings.HasPrefix(v.name, cellPrefix)}
	text, err := r.render(v)
	if err != nil {
		return "", err
	}
	entry := name + "=" + text
	if known, found := h.distinct[entry]; found {
		entry = known
	}
	if h.distinct[entry] = entry; !r.templated {
		h.shared[key] = entry
	}
	return entry, nil
}
