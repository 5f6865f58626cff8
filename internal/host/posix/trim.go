package posix

import (
	"regexp"
	"slices"
	"strings"
)

// The source is laid out by shfmt, so indentation shows where an if or a case ends.
var (
	fieldTest = regexp.MustCompile(`^\[ "\$(req_\w+|vault)"(?: (!?=) (\w+))? \]$`)
	fieldCase = regexp.MustCompile(`^case \$(req_\w+) in$`)
	armLabel  = regexp.MustCompile(`^(\w+)\)`)
	// nested matches what could mean that a line holds more than one if.
	nested = regexp.MustCompile(`\b(if|elif|else|fi)\b`)
	// needless matches empty commands before one that cannot depend on their being there.
	needless = regexp.MustCompile(`(?m)^(?::\n)+((?:if |for |case |while |export |exec |trap |eval |\w+[_=])[^?\n]*\n)`)
)

// known holds the values of the variables that stay the same for a whole call.
type known map[string]string

// fails reports whether a condition is certain to fail.
func (k known) fails(condition string) bool {
	if strings.Contains(condition, " || ") {
		return !slices.ContainsFunc(strings.Split(condition, " || "), func(part string) bool {
			return strings.Contains(part, " && ") || !k.fails(part)
		})
	}
	first, _, _ := strings.Cut(condition, " && ")
	found := fieldTest.FindStringSubmatch(first)
	if found == nil {
		return false
	}
	value, ok := k[found[1]]
	return ok && (value == found[3]) != (found[2] == "=")
}

// trim drops the branches of a source file that the call never reaches, so that
// options which it does not use take none of EC2's 16 KB of user data.
func (k known) trim(source string) string {
	lines := strings.Split(source, "\n")
	for i := 0; i < len(lines); i++ {
		if instead, n := k.trimStatement(lines[i:]); n > 0 {
			lines = slices.Replace(lines, i, i+n, instead...)
			i--
		}
	}
	return strings.Join(lines, "\n")
}

// trimStatement returns what stands for the first n lines, or 0 to leave them.
func (k known) trimStatement(lines []string) (instead []string, n int) {
	text := strings.TrimLeft(lines[0], "\t")
	indent := strings.TrimSuffix(lines[0], text)
	// next finds the statement's next line that is not part of a branch.
	next := func(from int) (int, string) {
		for i := from + 1; i < len(lines); i++ {
			if rest, ok := strings.CutPrefix(lines[i], indent); ok && rest != "" && rest[0] != '\t' && rest[0] != '#' {
				return i, rest
			}
		}
		return 0, ""
	}
	if found := fieldCase.FindStringSubmatch(text); found != nil {
		value, ok := k[found[1]]
		for arm, rest := next(0); ok && armLabel.MatchString(rest); arm, rest = next(arm) {
			if end, _ := next(arm); armLabel.FindStringSubmatch(rest)[1] != value {
				return slices.Clone(lines[:arm]), end
			}
		}
		return nil, 0
	}
	condition, branches, isIf := strings.Cut(text, "; then")
	if condition, ok := strings.CutPrefix(condition, "if "); !ok || !isIf || !k.fails(condition) {
		return nil, 0
	}
	if branches, ok := strings.CutSuffix(branches, "; fi"); ok {
		switch then, otherwise, hasElse := strings.Cut(branches, "; else "); {
		case nested.MatchString(then + " " + otherwise):
			return nil, 0
		case hasElse:
			return []string{indent + otherwise}, 1
		}
		return []string{indent + ":"}, 1
	}
	switch i, rest := next(0); {
	case branches != "":
	case rest == "fi":
		return []string{indent + ":"}, i + 1
	case strings.HasPrefix(rest, "elif "):
		return []string{indent + rest[len("el"):]}, i + 1
	case rest == "else":
		if end, last := next(i); last == "fi" {
			return slices.Clone(lines[i+1 : end]), end + 1
		}
	}
	return nil, 0
}

var definition = regexp.MustCompile(`(?m)^(\w+)\(\) [{(]`)

// keepCalled minifies sources, without the functions that no word of the roots leads to.
func keepCalled(sources []string, roots string) []string {
	bodies, names := map[string]string{}, make([][]string, len(sources))
	for i, text := range sources {
		starts := append(definition.FindAllStringSubmatchIndex(text, -1), []int{len(text)})
		for j, start := range starts[:len(starts)-1] {
			name := text[start[2]:start[3]]
			bodies[name], names[i] = minify(text[start[0]:starts[j+1][0]]), append(names[i], name)
		}
	}
	called := map[string]bool{}
	for todo := anyName.FindAllString(roots, -1); len(todo) > 0; todo = todo[1:] {
		if name := todo[0]; !called[name] {
			called[name], todo = true, append(todo, anyName.FindAllString(bodies[name], -1)...)
		}
	}
	kept := make([]string, len(sources))
	for i := range sources {
		for _, name := range names[i] {
			if called[name] {
				kept[i] += needless.ReplaceAllString(bodies[name], "$1")
			}
		}
	}
	return kept
}
