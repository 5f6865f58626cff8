package posix

import (
	"regexp"
	"slices"
	"testing"

	"github.com/castoff-cli/castoff/internal/protocol"
)

// A supervisor's errors go nowhere, so a missing function would pass unseen.
func TestASupervisorCallsNothingThatStaysBehind(t *testing.T) {
	passed, kept := divide(slices.Concat(commonFiles, verbFiles[protocol.Launch], []string{"stop", "report"}), true)
	calls := func(name string) bool {
		return regexp.MustCompile(`(?m)(^|[;&|{(!] ?|\b(then|else|do|if|elif|while|until) )` + name + `($|[ ;)])`).MatchString(passed)
	}
	functions := regexp.MustCompile(`(?m)^(\w+)\(\) `).FindAllStringSubmatch(kept, -1)
	if len(functions) < 30 || !calls("read_cgroup") {
		t.Fatalf("the check is blind: it sees %d functions", len(functions))
	}
	for _, f := range functions {
		if calls(f[1]) {
			t.Errorf("the supervisor's text calls %s", f[1])
		}
	}
}
