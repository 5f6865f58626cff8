// Package envfile reads the files that --env-file names. Nothing in them is
// expanded or executed, and errors never quote a value.
package envfile

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/castoff-cli/castoff/internal/textfile"
)

// Var is one entry of a file.
type Var struct {
	Name, Value string
	// Bare marks a name given without "=", which means what `-e KEY` means.
	Bare bool
	// Line is where the entry starts, for messages.
	Line int
	// Unexpanded marks a value with a $NAME, ${...}, $(...) or `...` that sh would replace.
	Unexpanded bool
}

// Warning explains Unexpanded, for a variable of that file.
func (v Var) Warning(file string) string {
	return fmt.Sprintf("%s:%d: %s has a $ or a backquote, which is sent literally and not expanded; put the value in single quotes to turn off this warning", file, v.Line, v.Name)
}

const blanks = " \t\u00a0"

// head matches up to the value: an optional "export", the name, and "=".
var head = regexp.MustCompile(`^(?:export[` + blanks + `]+)?([A-Za-z_][A-Za-z0-9_]*)[` + blanks + `]*(=?)`)

// expansion matches what sh would expand. "$5" is more likely a price, or part of a hash.
var expansion = regexp.MustCompile("^(?:\\$[A-Za-z_{(]|`[^`]+`)")

// ReadFile returns the entries of the file at path, in order. Where a name
// repeats, both entries are returned, and the later one should win.
func ReadFile(path string) ([]Var, error) {
	text, err := textfile.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, text)
}

// Parse is ReadFile for text that textfile has decoded. Errors call it name.
func Parse(name, text string) ([]Var, error) {
	var vars []Var
	for line := 1; text != ""; {
		v, rest, err := entry(strings.TrimLeft(text, blanks))
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, line, err)
		}
		if v.Name != "" {
			v.Line = line
			vars = append(vars, v)
		}
		line += strings.Count(text[:len(text)-len(rest)], "\n")
		text = rest
	}
	return vars, nil
}

// entry reads the entry, comment or blank line that text starts with.
func entry(text string) (v Var, rest string, err error) {
	line, rest, _ := strings.Cut(text, "\n")
	if isComment(line) {
		return Var{}, rest, nil
	}
	m := head.FindStringSubmatch(line)
	if m == nil || m[2] == "" && (!isComment(line[len(m[0]):]) || strings.Contains(line, m[1]+"#")) {
		return Var{}, "", errors.New("expected KEY=VALUE or KEY, where KEY is letters, digits and _, and does not start with a digit")
	}
	v.Name = m[1]
	if v.Bare = m[2] == ""; v.Bare {
		return v, rest, nil
	}
	value := strings.TrimLeft(text[len(m[0]):], blanks)
	if !strings.HasPrefix(value, `"`) && !strings.HasPrefix(value, `'`) {
		v.Value = unquoted(line[len(m[0]):])
		for i := range len(v.Value) {
			v.Unexpanded = v.Unexpanded || expands(v.Value[i:])
		}
		return v, rest, nil
	}
	rest, err = v.readQuoted(value)
	return v, rest, err
}

func expands(s string) bool { return (s[0] == '$' || s[0] == '`') && expansion.MatchString(s) }

func isComment(s string) bool {
	s = strings.TrimLeft(s, blanks)
	return s == "" || s[0] == '#'
}

// unquoted drops a comment. As in sh, "#" starts one only after a space.
func unquoted(s string) string {
	for i := 1; i < len(s); i++ {
		if s[i] == '#' && (s[i-1] == ' ' || s[i-1] == '\t') {
			s = s[:i]
			break
		}
	}
	return strings.Trim(s, blanks)
}

// readQuoted reads a value in quotes, by sh's rules, and the rest of its last line.
// Pieces may touch, because that is how tools write a quote within a value.
func (v *Var) readQuoted(text string) (rest string, err error) {
	var b strings.Builder
	for text != "" && (text[0] == '"' || text[0] == '\'' || strings.HasPrefix(text, `\'`)) {
		if text[0] == '\\' {
			b.WriteByte('\'')
			text = text[2:]
			continue
		}
		quote, i := text[0], 1
		for ; i < len(text) && text[i] != quote; i++ {
			if quote == '"' && text[i] == '\\' && i+1 < len(text) && strings.IndexByte("\"\\$`\n", text[i+1]) >= 0 {
				if i++; text[i] == '\n' {
					continue
				}
			} else if quote == '"' && expands(text[i:]) {
				v.Unexpanded = true
			}
			b.WriteByte(text[i])
		}
		if i == len(text) {
			return "", fmt.Errorf(`the %c that opens this value is never closed (put a value that ends in \ in single quotes)`, quote)
		}
		text = text[i+1:]
	}
	tail, rest, _ := strings.Cut(text, "\n")
	if !isComment(tail) || strings.HasPrefix(tail, "#") {
		return "", errors.New("text follows the closing quote of this value; put the whole value inside the quotes")
	}
	v.Value = b.String()
	return rest, nil
}
