package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/castoff-cli/castoff/internal/cli/screen"
)

// jobOf describes what run makes of a job file in the folder ops.
func jobOf(t *testing.T, text string, flags ...string) (string, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.Mkdir("ops", 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile("ops/job.yml", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	a := &app{screen: screen.New(t.Context(), nil, nil, nil)}
	cmd, _, _ := a.commands().Find([]string{"run"})
	if err := cmd.ParseFlags(append(flags, "--job", "ops/job.yml")); err != nil {
		t.Fatal(err)
	}
	words, err := a.useJobFile(cmd, nil)
	return filepath.ToSlash(fmt.Sprint(words, a.selection.Inventories, a.selection.Limits, a.env, a.batches.of(8), a.wait)), err
}

func TestAJobFileAsPeopleSaveIt(t *testing.T) {
	const clean = "inventory: hosts.ini\nlimit: '@left.json'\nscript: up.sh\nargs: [2.10, no]\nenv: {A: 1.0, B: off}\nbatch: 1,25%\nwait: true\n"
	const want = "[ops/up.sh 2.10 no] [ops/hosts.ini] [@ops/left.json] [A=1.0 B=off] [1 2] true"
	windows := "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n")
	var wide []byte
	for _, unit := range utf16.Encode([]rune(windows)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for _, text := range []string{
		clean, windows, string(wide), "---\n# note\n" + clean + "\n---\n", strings.ReplaceAll(clean, ": ", " :\t"),
		"inventory: [\"hosts.ini\"]\nlimit: \"@left.json\"\nscript: 'up.sh'  # note\nargs:\n- 2.10\n- 'no'\nenv:\n  - A=1.0\n  - B=off\nbatch: [1, 25%]\nwait: Yes",
	} {
		if got, err := jobOf(t, text); got != want || err != nil {
			t.Errorf("%q gave %s, %v", text, got, err)
		}
	}
	got, err := jobOf(t, clean, "-i", "other.ini", "-l", "web", "-e", "A=2", "--batch", "3", "--wait=false")
	if want := "[ops/up.sh 2.10 no] [other.ini] [web @ops/left.json] [A=1.0 B=off A=2] [3] false"; got != want || err != nil {
		t.Errorf("with flags: %s, %v", got, err)
	}
}

func TestAJobFilesErrorHasItsLine(t *testing.T) {
	for line, want := range map[string]string{
		"script: again.sh":      "script is already set on line 2",
		"job: other.yml":        "unknown key",
		"batch: none":           "neither a number",
		"wait: maybe":           "takes true or false",
		"name:":                 "a value is missing",
		"name: [a, b]":          "takes one value",
		"name: \u201cup\u201d":  "curly quote",
		"name: up\u00a0":        "invisible",
		"args: a b":             "one argument or several",
		"args: [a, [b]]":        "expected text",
		"limit: [web, db]":      "any or all",
		"limit: !web-1":         "a leading !",
		"limit: &web db":        "a leading !",
		"limit: *web":           "not YAML",
		"ready: port: 80":       "not YAML",
		"ready: {port: 80}":     "takes no map",
		"name:\u00a0up":         "no-break space",
		"name:up":               "not YAML",
		"\tname: up":            "not YAML",
		`cwd: "C:\Users"`:       "not YAML",
		"args: [a, b":           "not YAML",
		"env: {A:hunter2}":      "expected a name",
		"env: {A: a,b}":         "a value is missing",
		"env: {A: hunter2,A: }": "a value is missing",
		"env: {A: a, A: b}":     "sets A twice",
		"--- {name: up}":        "a second document",
	} {
		_, err := jobOf(t, "host: a\nscript: up.sh\n"+line+"\n")
		if err == nil || !strings.HasPrefix(err.Error(), "ops/job.yml:3: ") || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave %v, want %s", line, err, want)
		}
	}
}

func TestShortHelpIsShort(t *testing.T) {
	for _, verb := range Manual().Verbs {
		if n := strings.Count(verb.brief().help(), "\n") + 2; n > 50 {
			t.Errorf("%s -h has %d lines", verb.Verb, n)
		}
	}
}
