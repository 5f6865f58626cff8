//go:build linux

package powershell_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/castoff-cli/castoff/internal/test/host/need"
	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
	"github.com/castoff-cli/castoff/internal/test/host/windows"
	"github.com/castoff-cli/castoff/launcher"
)

func (h *host) awaitBlocked(run launcher.Run, by string) {
	h.t.Helper()
	sandbox.Until(h.t, run.Name+" to wait for "+by, func() bool {
		if h.State(h.t).Boots > 0 {
			h.t.Fatalf("the host has rebooted, and not waited for %s", by)
		}
		return strings.Contains(h.read(strings.TrimSuffix(run.LogPath, "log")+"record"), "blocked job "+by+" .")
	})
}

// Two runs share one reboot, which comes after a job and ends a service.
func TestRebootWaitsForOtherJobs(t *testing.T) {
	t.Parallel()
	h := rebootable(overSSH(t, windows.Options{}))
	var warnings []string
	h.client.OnWarning = func(text string) { warnings = append(warnings, text) }
	server := stages("server", 0)
	server.Ready = "log:began"
	h.start(server)
	h.start(batch("other", ":again\r\nif exist done exit /b 0\r\nping -n 2 127.0.0.1 >nul\r\ngoto again"))
	var runs []launcher.Run
	for _, name := range []string{"one", "two"} {
		runs = append(runs, h.start(stages(name, 1, "1.1 3010", "2.1 0")))
		h.awaitBlocked(runs[len(runs)-1], "other")
	}
	if !slices.Contains(warnings, "a reboot that this job asks for would end other live jobs: server") {
		t.Errorf("the warnings are %q", warnings)
	}
	behind := batch("one", "exit /b 0")
	behind.IfRunning = launcher.Queue
	_, err := h.launch(behind)
	wantError(t, err, "may reboot the host")

	h.write("done", "")
	for _, name := range []string{"one", "two", "other"} {
		h.ends(name, launcher.Succeeded, "")
	}
	h.leftNothing(1, runs...)
}

func TestRebootIsGivenUpOrForced(t *testing.T) {
	t.Parallel()
	need.Soak(t)
	h := rebootable(overSSH(t, windows.Options{}))
	h.start(stages("other", 0))
	stopped := h.start(stages("stopped", 1, "1.1 3010"))
	h.awaitBlocked(stopped, "other")
	if got, err := h.client.Stop(t.Context(), launcher.Ref{Name: "stopped"}, time.Second); err != nil || got[0].State != launcher.Stopped {
		t.Fatalf("stop gave %+v: %v", got, err)
	}

	rebootable(h, "Get-Deadline 180000", "Get-Deadline 100")
	h.start(stages("patient", 1, "1.1 3010"))
	patient := h.ends("patient", launcher.Failed, "waiting for the job other")
	h.leftNothing(0, stopped, patient)

	r := stages("forced", 1, "1.1 3010", "2.1 0")
	r.ForceReboot = true
	h.start(r)
	h.leftNothing(1, h.ends("forced", launcher.Succeeded, ""))
}
