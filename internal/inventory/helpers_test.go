package inventory

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/fault"
	"github.com/castoff-cli/castoff/internal/inventory/catalog"
)

func TestMain(m *testing.M) {
	// A fixed seed, which -rapid.seed can replace.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	// An empty file keeps the machine's own ansible.cfg out.
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "ANSIBLE_") {
			_ = os.Unsetenv(name)
		}
	}
	_ = os.Setenv("ANSIBLE_CONFIG", os.DevNull)
	os.Exit(m.Run())
}

// fromText selects from an inventory on standard input.
func fromText(text string, limits ...string) ([]Host, error) {
	return Select(Query{Files: []string{"-"}, Stdin: strings.NewReader(text), Limits: limits})
}

// warned is Select, and its warnings.
func warned(q Query) (hosts []Host, warnings []string, err error) {
	q.Warn = func(text string) { warnings = append(warnings, text) }
	hosts, err = Select(q)
	return hosts, warnings, err
}

// expectWarnings checks that there is one warning for each of want, and that it says that.
func expectWarnings(t *testing.T, warnings []string, want ...string) {
	t.Helper()
	if !slices.EqualFunc(warnings, want, strings.Contains) || strings.Contains(strings.Join(warnings, ""), secret) {
		t.Errorf("got the warnings %q; want %q", warnings, want)
	}
}

// write creates files in a new folder, and makes that the current one.
func write(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

// brief spells a host as NAME=transport://user@address:port, or as its name alone if that says it all.
func brief(h Host) string {
	spec := strings.TrimPrefix(catalog.Target{Transport: h.Transport, User: h.User, Address: h.Address, Port: h.Port}.String(), "ssh://")
	if spec == h.Name {
		return spec
	}
	return h.Name + "=" + spec
}

func describe(hosts []Host, how func(Host) string) []string {
	var out []string
	for _, h := range hosts {
		out = append(out, how(h))
	}
	return out
}

func names(hosts []Host) []string { return describe(hosts, func(h Host) string { return h.Name }) }

// expect checks a selection against briefs separated by spaces.
func expect(t *testing.T, hosts []Host, err error, want string) {
	t.Helper()
	if got := describe(hosts, brief); err != nil || !slices.Equal(got, strings.Fields(want)) {
		t.Errorf("got %q, %v\nwant %s", got, err, want)
	}
}

// secret stands in tests for whatever no message may show.
const secret = "hunter2"

// expectError checks that nothing was selected, and that the message or its hint says want.
func expectError(t *testing.T, hosts []Host, err error, want string) {
	t.Helper()
	if err == nil || hosts != nil {
		t.Errorf("got %q, %v; want an error with %q", describe(hosts, brief), err, want)
		return
	}
	text := err.Error()
	if h, ok := errors.AsType[*fault.Error](err); ok {
		text = fmt.Sprintf("%s (%s)", text, h.Hint)
	}
	if !strings.Contains(text, want) || strings.Contains(text, secret) || strings.ContainsAny(text, "\x1b\r") {
		t.Errorf("got the error %q; want %q in it, and no secret or control character", text, want)
	}
}
