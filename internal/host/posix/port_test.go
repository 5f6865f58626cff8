package posix

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/host/protocol"
	"github.com/castoff-cli/castoff/internal/test/host/need"
)

// The addresses are as Linux's netstat, the BSDs' and ss spell them.
func TestListenersThatServeAnAddress(t *testing.T) {
	for _, c := range []struct{ address, serving, others string }{
		{"", "0.0.0.0:80 *.80 :::80 [::1]:80 10.0.0.1.80", "0.0.0.0:8080 *.180 10.0.0.80:22"},
		{"10.0.0.1", "10.0.0.1:80 10.0.0.1.80 0.0.0.0:80 *.80 *:80 :::80 [::]:80 [::ffff:10.0.0.1]:80 10.0.0.1%lo:80", "110.0.0.1:80 10.0.0.11:80 10.0.0.1:8080 ::1:80"},
		{"::1", "::1:80 ::1.80 [::1]:80 [::]:80", "0.0.0.0:80 [fe80::1]:80 [::11]:80"},
	} {
		_, pattern := portPatterns(&protocol.Job{Settings: []protocol.Field{
			protocol.Text("ready", "port"), protocol.Text("ready_value", "80"), protocol.Text("ready_address", c.address),
		}})
		grep := exec.Command(need.Program(t, "grep"), "-E", pattern)
		grep.Stdin = strings.NewReader(" " + strings.ReplaceAll(c.serving+" "+c.others, " ", " \n ") + " \n")
		found, err := grep.Output()
		if got := strings.Join(strings.Fields(string(found)), " "); err != nil || got != c.serving {
			t.Errorf("for %q it finds %s (%v), want %s", c.address, got, err, c.serving)
		}
	}
}
