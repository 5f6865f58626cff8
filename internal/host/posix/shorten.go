package posix

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/castoff-cli/castoff/internal/host/protocol"
)

var (
	anyName  = regexp.MustCompile(`\w+`)
	function = regexp.MustCompile(`(\w+)\(\) [{(]`)
	// variableUse takes an assignment only at a command's start, since dd and ps have arguments of that form.
	variableUse = regexp.MustCompile(`(?m)\$\(\([^)]*|\$\{?#?\w+|read -r [\w ]+|(^|^then |^else |^do |&& |\|\| |[{);] )(for \w+|(\w+=\S* )*\w+=)`)
	// calledOutside are the functions that the rest of the launcher calls.
	calledOutside = []string{"verb_launch", "write_files", "append_file", "make_folders", "make_executable"}
)

var (
	keywordAfterSemicolon = regexp.MustCompile(`; (then|else|elif|fi|do|done|esac)\b`)
	breakAfterKeyword     = regexp.MustCompile(`(?m)(^then|^else|^do|\(\) \{)\n`)
	// emptyAssignment finds needless quotes, also where the program is itself quoted.
	emptyAssignment = regexp.MustCompile(`(\w=)(?:''|'\\'''\\'')([ \n])`)
)

// respace lays out every if and loop in one way, which gzip then needs fewer bytes for.
func respace(program string) string {
	program = emptyAssignment.ReplaceAllString(strings.ReplaceAll(program, "; }\n", "\n}\n"), "$1$2")
	return breakAfterKeyword.ReplaceAllString(keywordAfterSemicolon.ReplaceAllString(program, "\n$1"), "$1 ")
}

// shorten renames those of the program's functions and variables that cannot be words
// of a message: the ones like load_record, and those that are only ever expanded or assigned.
// A gzipped launcher has to fit in EC2's 16 KB of user data, and this saves one of them.
func shorten(program string) string {
	var functions []string
	for _, found := range function.FindAllStringSubmatch(program, -1) {
		functions = append(functions, found[1])
	}
	uses, bare := map[string]int{}, map[string]bool{}
	for _, word := range anyName.FindAllString(program, -1) {
		uses[word]++
	}
	for _, word := range anyName.FindAllString(variableUse.ReplaceAllString(program, " "), -1) {
		bare[word] = true
	}
	short := map[string]string{}
	rename := func(names []string, endings ...string) {
		names = slices.DeleteFunc(names, func(name string) bool {
			return uses[name] == 0 || !strings.Contains(name, "_") && bare[name] || name != strings.ToLower(name) || slices.Contains(calledOutside, name)
		})
		slices.SortStableFunc(names, func(a, b string) int { return uses[b] - uses[a] })
		for _, ending := range endings {
			for _, letter := range "etaoinrlcdhfupgwbyvkxjqz" {
				if name := string(letter) + ending; uses[name] == 0 && len(names) > 0 {
					short[names[0]], names = name, names[1:]
					uses[name]++
				}
			}
		}
	}
	// A function's name has a digit, so that it is not taken for a program that the payload needs.
	rename(functions, strings.Split("0123456789", "")...)
	rename(declared(source("variables")), "", "e", "t", "a", "o", "i", "n", "r", "l", "c")
	return anyName.ReplaceAllStringFunc(program, func(name string) string { return cmp.Or(short[name], name) })
}

var fieldUse = regexp.MustCompile(`\breq_\w+`)

// shortenFields numbers the request's fields, in the program and in the assignments that
// it returns. It leaves out those that the program does not read. No other name is m and a number.
func shortenFields(program string, request []protocol.Field) (code, settings string) {
	short := map[string]string{}
	code = fieldUse.ReplaceAllStringFunc(program, func(name string) string {
		if short[name] == "" {
			short[name] = "m" + strconv.FormatInt(int64(len(short)), 36)
		}
		return short[name]
	})
	for _, f := range request {
		if f.Name == "kept" {
			// It names other fields.
			var kept []string
			for name := range strings.FieldsSeq(f.Value) {
				if short[name] != "" {
					kept = append(kept, short[name])
				}
			}
			f.Value = strings.Join(kept, " ")
		}
		if name := short["req_"+f.Name]; name != "" && !f.Empty() {
			settings += name + "=" + quote(f.Value+join(f.List)) + "\n"
		}
	}
	return code, settings
}
