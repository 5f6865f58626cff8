// Package jobfile reads the YAML of a job file as text. It knows no key, and
// its errors quote no value.
package jobfile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/castoff-cli/castoff/internal/fault"
	"github.com/castoff-cli/castoff/internal/textfile"
)

// A Shape is how a key's values were written.
type Shape int

// The shapes.
const (
	Single Shape = iota
	List
	Map // Each value is NAME=VALUE.
)

// A Key has its values exactly as they were written.
type Key struct {
	Name string
	// Where reads "job.yml:3".
	Where  string
	Shape  Shape
	Values []string
}

// Read returns the file's keys, in order.
func Read(path string) ([]Key, error) {
	text, err := textfile.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("--job: %w", err)
	}
	var roots []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, syntaxError(path, text, err)
		}
		if root := document.Content[0]; root.Kind != yaml.ScalarNode || root.Value != "" {
			roots = append(roots, root)
		}
	}
	f := file(path)
	switch {
	case len(roots) == 0:
		return nil, fmt.Errorf("%s has no keys", path)
	case len(roots) > 1:
		return nil, fault.Hintf("give each job a file of its own", "%s: a second document begins", f.at(roots[1]))
	case roots[0].Kind != yaml.MappingNode:
		return nil, fault.Hintf("write each as KEY: VALUE, with a space after the colon", "%s: expected one job's keys", f.at(roots[0]))
	}
	return f.keys(roots[0])
}

const quoteIt = "put the value in single quotes"

// syntaxError names the line after the longest start of the file that can be read. The
// library's own number is missing for some errors, and for others is where their block began.
func syntaxError(path, text string, err error) error {
	lines := slices.Collect(strings.Lines(text))
	const most = 2000 // The search takes quadratic time.
	if len(lines) > most {
		return fmt.Errorf("%s: %w", path, err)
	}
	good := len(lines) - 1
	for good > 0 && yaml.Unmarshal([]byte(strings.Join(lines[:good], "")), new(yaml.Node)) != nil {
		good--
	}
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
	if strings.HasPrefix(cause, "line ") {
		_, cause, _ = strings.Cut(cause, ": ")
	}
	if strings.Contains(lines[good], "\u00a0") {
		cause += "; the line has a no-break space"
	}
	return fault.Hintf(`write KEY: VALUE, and indent with spaces; put a value in single quotes if it has ": " or a backslash, or begins with * or @`,
		"%s:%d: this is not YAML: %s", path, good+1, cause)
}

type file string

func (f file) at(n *yaml.Node) string { return fmt.Sprintf("%s:%d", f, n.Line) }

func (f file) keys(mapping *yaml.Node) ([]Key, error) {
	var keys []Key
	var errs []error
	seen := map[string]int{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key := Key{Name: pair[0].Value, Where: f.at(pair[0])}
		if line, again := seen[key.Name]; again {
			errs = append(errs, fmt.Errorf("%s: %s is already set on line %d", key.Where, key.Name, line))
		}
		seen[key.Name] = pair[0].Line
		errs = append(errs, f.fill(&key, pair[1]))
		keys = append(keys, key)
	}
	return keys, fault.Join(errs...)
}

func (f file) fill(key *Key, n *yaml.Node) error {
	items := []*yaml.Node{n}
	switch n.Kind {
	case yaml.SequenceNode:
		key.Shape, items = List, n.Content
	case yaml.MappingNode:
		key.Shape = Map
		return f.fillMap(key, n)
	default:
	}
	for _, item := range items {
		if err := f.checkText(key.Name, item); err != nil {
			return err
		}
		key.Values = append(key.Values, item.Value)
	}
	return nil
}

func (f file) fillMap(key *Key, n *yaml.Node) error {
	seen := map[string]bool{}
	for pair := range slices.Chunk(n.Content, 2) {
		name := pair[0].Value
		switch err := fault.Join(f.checkText(key.Name, pair[0]), f.checkText(key.Name, pair[1])); {
		case strings.ContainsAny(name, "=: "):
			return fault.Hintf("write NAME: VALUE, with a space after the colon", "%s: %s: expected a name", f.at(pair[0]), key.Name)
		case err != nil:
			return err
		case seen[name]:
			return fmt.Errorf("%s: %s sets %s twice", f.at(pair[0]), key.Name, name)
		}
		seen[name], key.Values = true, append(key.Values, name+"="+pair[1].Value)
	}
	return nil
}

// checkText refuses a value of which YAML would drop a part, or keep what was meant as punctuation.
func (f file) checkText(key string, n *yaml.Node) error {
	first, _ := utf8.DecodeRuneInString(n.Value)
	last, _ := utf8.DecodeLastRuneInString(n.Value)
	unseen := func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }
	var problem, hint string
	switch plain := n.Style&^yaml.TaggedStyle == 0; {
	case n.Kind == yaml.AliasNode || n.Anchor != "" || n.Style&yaml.TaggedStyle != 0 && n.Tag != "!!str":
		problem, hint = "YAML gives a leading !, & or * a meaning of its own", quoteIt
	case n.Kind != yaml.ScalarNode:
		problem, hint = "expected text, not a list or a map", quoteIt
	case plain && n.Value == "":
		problem, hint = "a value is missing", "give one, or leave the key out; '' is an empty text"
	case plain && unicode.In(first, unicode.Pi, unicode.Pf), plain && first == '\u201e':
		problem, hint = "the value begins with a curly quote", "use straight quotes"
	case plain && (unseen(first) || unseen(last)):
		problem, hint = "the value has an invisible character at its edge, such as a no-break space", "type it again, or "+quoteIt
	default:
		return nil
	}
	return fault.Hintf(hint, "%s: %s: %s", f.at(n), key, problem)
}
