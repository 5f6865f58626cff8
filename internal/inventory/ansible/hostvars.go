package ansible

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/castoff-cli/castoff/internal/fault"
	"github.com/castoff-cli/castoff/internal/inventory/catalog"
	"github.com/castoff-cli/castoff/internal/inventory/document"
)

// HostVars gives hosts their values of the query's variables.
type HostVars struct {
	*Scopes
	// shared holds what a variable without templates comes to, so that a group's
	// value is spelt and kept once, however many hosts have it.
	shared map[source]string
	// distinct does as much for the memory of the others.
	distinct map[string]string
}

// A source is where a value was written. JSON may have all of them on one line.
type source struct {
	name, text string
	at         document.Place
	kind       document.Kind
	items      *document.Node
}

// NewHostVars is for one selection, whose hosts share equal values.
func (s *Scopes) NewHostVars() *HostVars {
	return &HostVars{s, map[source]string{}, map[string]string{}}
}

// Of returns NAME=VALUE, or "" if e lacks the variable, and where that was written.
func (h *HostVars) Of(e *catalog.Entry, name string) (string, document.Place, error) {
	v, err := h.lookUp(e, name)
	if err != nil || v.Kind == document.Null {
		return "", v.At, err
	}
	entry, err := h.spell(name, scoped{v, e})
	switch {
	case errors.Is(err, errVault):
		err = fault.WithHint(err, "decrypt it into a variable of your shell, and pass that with -e")
	case err != nil && fault.Hint(err) == "":
		err = fault.WithHint(err, HintTemplate)
	}
	return entry, v.At, err
}

// lookUp follows Ansible's precedence, in which a cell counts as a variable on the host's line.
func (h *HostVars) lookUp(e *catalog.Entry, name string) (document.Variable, error) {
	f := filler{Scopes: h.Scopes}
	if text := f.builtIn(e, name); text != "" {
		return document.Variable{Text: text, Kind: document.Literal}, nil
	}
	layers, err := h.layers(e)
	for _, vs := range slices.Backward(layers) {
		for i, v := range slices.Backward(vs) {
			if v.Name == name {
				return v, err
			}
			if v.Name != document.CellPrefix+name {
				continue
			}
			if other, found := vs[:i].Find(v.Name); found && other.At.File == v.At.File && other.Text != v.Text {
				return v, fmt.Errorf("it has another value at %s; keep one", other.At)
			}
			return v, err
		}
	}
	return document.Variable{}, err
}

func (h *HostVars) spell(name string, v scoped) (string, error) {
	key := source{name: name, text: v.Text, at: v.At, kind: v.Kind}
	if len(v.Items) > 0 {
		key.items = &v.Items[0]
	}
	if entry, found := h.shared[key]; found {
		return entry, nil
	}
	r := renderer{Scopes: h.Scopes, verbatim: strings.HasPrefix(v.Name, document.CellPrefix)}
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
