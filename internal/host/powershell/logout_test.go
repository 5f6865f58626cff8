//go:build linux

package powershell_test

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
	"github.com/castoff-cli/castoff/internal/test/host/windows"
	"github.com/castoff-cli/castoff/internal/test/host/windows/control"
	"github.com/castoff-cli/castoff/launcher"
	"github.com/castoff-cli/castoff/transport"
)

// sessions is a dialer that counts commands, and calls a function when the first has ended.
type sessions struct {
	transport.Dialer
	transport.Conn
	afterFirst  func()
	powerShells int
}

func (s *sessions) Dial(ctx context.Context) (_ transport.Conn, err error) {
	s.Conn, err = s.Dialer.Dial(ctx)
	return s, err
}

func (s *sessions) Exec(ctx context.Context, c transport.Command) (int, error) {
	code, err := s.Conn.Exec(ctx, c)
	if decoded(c.Line) != "" {
		if s.powerShells++; s.powerShells == 1 {
			s.afterFirst()
		}
	}
	return code, err
}

func TestWhatDiesWithTheSessionIsNotReportedRunning(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		victims     []string
		want        launcher.State
		powerShells int
	}{
		"nothing":     {nil, launcher.Running, 1},
		"the payload": {[]string{"payload"}, launcher.Failed, 2},
		"everything":  {[]string{"supervisor", "payload"}, launcher.Lost, 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := overWinRM(t, windows.Options{})
			dialer := &sessions{Dialer: h.client.Dialer, afterFirst: func() {
				for _, victim := range c.victims {
					record := readFile(t, h.record())
					pid := string(regexp.MustCompile(`\n` + victim + ` (\d+) `).FindSubmatch(record)[1])
					h.Run(t, "taskkill /F /PID "+pid)
					sandbox.Until(t, "the "+victim+" to die", func() bool {
						return !slices.ContainsFunc(h.State(t).Processes, func(p control.Process) bool { return fmt.Sprint(p.PID) == pid })
					})
				}
				if c.want == launcher.Failed {
					sandbox.Until(t, "the exit to be recorded", func() bool { return bytes.Contains(readFile(t, h.record()), []byte("\nexit ")) })
				}
			}}
			h.client.Dialer = dialer
			got, err := h.launch(batch("hold", "ping -n 600 127.0.0.1 >nul"))
			if got.Run.State != c.want || (err != nil) != (c.want == launcher.Lost) || dialer.powerShells != c.powerShells {
				t.Errorf("got %s, %v after %d calls to PowerShell; want %s after %d", got.Run.State, err, dialer.powerShells, c.want, c.powerShells)
			}
		})
	}
}

// record returns the path of the only run's record.
func (h *host) record() string {
	h.t.Helper()
	for _, path := range h.find("record") {
		if filepath.Base(path) == "record" {
			return path
		}
	}
	h.t.Fatal("there is no run")
	return ""
}
