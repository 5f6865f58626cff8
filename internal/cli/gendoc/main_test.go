package main

import (
	"os"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/cli"
)

func TestDocsAreCurrent(t *testing.T) {
	committed, err := os.ReadFile("../../../docs/cli.md")
	if err != nil {
		t.Fatal(err)
	}
	if strings.ReplaceAll(string(committed), "\r\n", "\n") != render(&markdown{}) {
		t.Error("docs/cli.md is out of date: go run ./internal/cli/gendoc markdown > docs/cli.md")
	}
}

func TestBothFormatsHaveEveryFlagAndExample(t *testing.T) {
	page, man := render(&markdown{}), render(&roff{})
	for _, verb := range cli.Manual().Verbs {
		wanted := verb.Examples
		if !strings.HasPrefix(wanted[0], "castoff "+verb.Verb) {
			t.Errorf("%s has no example of its own", verb.Verb)
		}
		for _, g := range verb.Groups {
			for _, f := range g.Flags {
				wanted = append(wanted, "`"+f.Spelling+"`")
			}
		}
		for _, text := range wanted {
			if !strings.Contains(strings.ReplaceAll(page, `\|`, "|"), text) || !strings.Contains(man, roffLine(text)+"\n") {
				t.Errorf("%s: %s is missing", verb.Verb, text)
			}
		}
	}
}

func TestTextIsNeverRoffMarkup(t *testing.T) {
	if got, want := roffLine(".so 'a\\b' `-x`"), `\&.so \(aqa\eb\(aq \fB\-x\fR`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
