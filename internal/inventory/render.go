package inventory

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/castoff-cli/castoff/internal/fault"
)

// maxValueBytes is more than a request may hold, and ends references that multiply.
const maxValueBytes = 128 << 10

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)

// A renderer spells one value for a payload: text as it is written, and a list or map as JSON.
type renderer struct {
	*scopes
	// verbatim is for a value that is not Ansible's, and so holds no templates.
	verbatim bool
	// templated is set once the value has turned out to depend on its host.
	templated bool
	size      int
}

func (r *renderer) render(v scoped) (string, error) {
	value, err := r.value(v, 0, false)
	if text, isText := value.(string); isText || err != nil {
		return text, err
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n"), err
}

// value returns what encoding/json takes. Only inside a list or map has a scalar a type.
func (r *renderer) value(v scoped, depth int, inside bool) (any, error) {
	if r.size += len(v.text) + 1; r.size > maxValueBytes || depth > maxDepth {
		if r.templated {
			return nil, errors.New("it is too large for a variable, or it is a template that refers to itself")
		}
		return nil, fault.Hintf("put it in a file, and send that with --file", "it is too large for a variable")
	}
	if v.form == python {
		if n, rest, ok := cutPython(v.text, 0); ok && (rest == "" || rest[0] == '#') {
			v.kind, v.text, v.items = n.kind, "", n.items
		}
	}
	switch {
	case v.kind == null:
		return nil, nil
	case v.kind >= list:
		return r.collection(v, depth)
	case inside && v.form == boolean:
		return booleans[strings.ToLower(v.text)] == "yes", nil
	case inside && v.form == number && jsonNumber.MatchString(v.text):
		return json.Number(v.text), nil
	case inside && v.form == number:
		return nil, fault.Hintf("put that in quotes", "it holds a number at %s that JSON would spell in another way", v.at)
	case r.verbatim && v.kind == scalar:
		return v.text, nil
	}
	f := filler{scopes: r.scopes}
	r.templated = r.templated || v.kind == scalar && isTemplate(v.text)
	// A template that is one reference keeps the type of what it refers to.
	if inner, found := strings.CutPrefix(v.text, "{{"); found && v.kind == scalar {
		if target, rest, err := f.locate(v.host, inner, "}}"); err == nil && rest == "" {
			return r.value(target, depth+1, inside)
		}
	}
	return f.plain(v)
}

func (r *renderer) collection(v scoped, depth int) (any, error) {
	items, fields := []any{}, map[string]any{}
	for _, n := range v.items {
		if v.kind == mapping && !r.verbatim && (n.key == "" || isTemplate(n.key)) {
			return nil, errors.New("it has a template without quotes, or as a key")
		}
		item, err := r.value(scoped{n.variable(v.at.file), v.host}, depth+1, true)
		if err != nil {
			return nil, err
		}
		items, fields[n.key] = append(items, item), item
	}
	if v.kind == list {
		return items, nil
	}
	return fields, nil
}
