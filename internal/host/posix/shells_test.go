package posix

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
)

// shellFaults finds what works in the shells of the test hosts, and not in others.
//
// When exec is the last builtin that "command" has run, bash 3.2, which is macOS's sh,
// throws away its whole unwind stack, and crashes at a later return. Bash before 5.1
// and the Korn shells write a here-document to a file in /tmp.
func shellFaults(t *testing.T, texts map[string]string) (faults []string) {
	// The variables in these functions' here-documents hold no secret, or go through a pipe in such shells.
	documents := map[string]string{"feed": "fed", "parse_text": "1", "become_login": "1"}
	for _, functions := range functionsOf(t, texts) {
		for name, body := range functions {
			syntax.Walk(body, func(node syntax.Node) bool {
				switch n := node.(type) {
				case *syntax.CallExpr:
					if len(n.Args) > 1 && n.Args[0].Lit() == "command" && n.Args[1].Lit() != "-v" && printed(t, n) != `command eval 'run_rest "$@"'` {
						faults = append(faults, fmt.Sprintf("%s has %s, which could end in exec; use try", name, printed(t, n)))
					}
				case *syntax.Redirect:
					if n.Hdoc != nil && slices.ContainsFunc(n.Hdoc.Parts, func(part syntax.WordPart) bool {
						_, plain := part.(*syntax.Lit)
						p, ok := part.(*syntax.ParamExp)
						return !plain && (!ok || p.Param.Value != documents[name])
					}) {
						faults = append(faults, name+" puts a value in a here-document; use feed")
					}
				}
				return true
			})
			if name == "run_rest" && !strings.HasSuffix(strings.TrimRight(printed(t, body), "; }\n"), "return $?") {
				faults = append(faults, "run_rest could end in exec")
			}
		}
	}
	return faults
}

func TestNothingUpsetsOtherShells(t *testing.T) {
	for _, fault := range shellFaults(t, sources()) {
		t.Error(fault)
	}
	for _, c := range []struct{ file, right, wrong, fault string }{
		{"verbs/wait/wait", "then exec 5<", "then command exec 5<", "end in exec"},
		{"verbs/wait/wait", `then exec 5<"$1/record"`, `then command eval 'exec 5<&0'`, "end in exec"},
		{"core/shell", "\treturn $?\n", "", "end in exec"},
		{"core/shell", "\t$fed\n", "\t$castoff_password\n", "here-document"},
	} {
		if faults := strings.Join(shellFaults(t, planted(t, c.file, c.right, c.wrong)), "\n"); !strings.Contains(faults, c.fault) {
			t.Errorf("%s for %s: got %q, want %q", c.wrong, c.right, faults, c.fault)
		}
	}
}
