//go:build linux

package powershell_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
	"github.com/castoff-cli/castoff/internal/test/host/windows"
	"github.com/castoff-cli/castoff/launcher"
)

var loopers = []string{"looper1", "looper2"}

// looper appends to NAME.log in the profile for ever.
func looper(name string) string {
	return fmt.Sprintf(`while ($true) { [IO.File]::AppendAllText("$env:USERPROFILE\%s.log", "$PID`+"`n"+`"); [Threading.Thread]::Sleep(200) }`, name)
}

// The control: what people write without castoff starts, exits 0, and dies.
func TestUndetachedLoopersDie(t *testing.T) {
	t.Parallel()
	h := overSSH(t, windows.Options{})
	for _, name := range loopers {
		h.write(name+".ps1", looper(name))
	}
	h.write("naive.ps1", `
		cmd.exe /c 'start /b powershell.exe -NoProfile -File looper1.ps1'
		Start-Process powershell.exe -ArgumentList '-NoProfile -File looper2.ps1'
		while (-not (Test-Path looper1.log) -or -not (Test-Path looper2.log)) { Start-Sleep -Milliseconds 100 }`)
	if _, stderr, code := h.Run(t, "powershell.exe -NoProfile -File naive.ps1"); code != 0 {
		t.Fatalf("exit code %d: %s", code, stderr)
	}
	sandbox.Until(t, "both loopers to die", func() bool { return h.processes("-File looper") == 0 })
}

func TestLoopersSurvive(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		open    func(testing.TB, windows.Options) *host
		options windows.Options
		method  launcher.Method
	}{
		"ssh":                    {overSSH, windows.Options{}, launcher.Breakaway},
		"winrm":                  {overWinRM, windows.Options{}, launcher.Breakaway},
		"breakaway is forbidden": {overSSH, windows.Options{Job: windows.BreakawayForbidden}, launcher.Task},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := c.open(t, c.options)
			for _, name := range loopers {
				run := h.start(launcher.Request{ScriptName: name + ".ps1", Script: []byte(looper(name))})
				if run.Method != c.method || run.State != launcher.Running {
					t.Errorf("%s is %s by %s, want running by %s", name, run.State, run.Method, c.method)
				}
			}
			for _, name := range loopers {
				h.keepsGrowing(name + ".log")
			}
			if tasks := h.RegisteredTasks(t); len(tasks) > 0 {
				t.Errorf("tasks were left: %v", tasks)
			}
		})
	}
}

// In place, and inside an outer job object that silently keeps what breaks away.
func TestLoopersSurviveInPlace(t *testing.T) {
	t.Parallel()
	h := overSSH(t, windows.Options{Job: windows.OuterJob, SpaceInProfile: true})
	h.write("castoff.exe", string(readFile(t, sandbox.CastoffExe(t))))
	for _, name := range loopers {
		h.write(name+".ps1", looper(name))
	}
	const run = "castoff.exe run --local --json --settle 0 --start-timeout 3m "
	stdout, stderr, code := h.Run(t, run+"looper1.ps1 && "+run+"looper2.ps1")
	if code != 0 || strings.Count(stdout, `"method":"task"`) != 2 {
		t.Fatalf("exit code %d, want 0 and two runs by task:\n%s%s", code, stdout, stderr)
	}
	for _, name := range loopers {
		h.keepsGrowing(name + ".log")
	}
}

// The daemon inherits no handle, and outlives both payload and supervisor.
func TestStopAfterPayloadAndSupervisorHaveGone(t *testing.T) {
	t.Parallel()
	h := overSSH(t, windows.Options{})
	h.write("daemon.ps1", looper("daemon"))
	run, _ := h.finish(launcher.Request{Name: "job", Line: "Start-Process powershell.exe -ArgumentList '-NoProfile -File daemon.ps1'"})
	h.keepsGrowing("daemon.log")
	for _, p := range h.State(t).Processes {
		if strings.Contains(p.CommandLine, "-EncodedCommand") {
			h.Run(t, fmt.Sprintf("taskkill /F /PID %d", p.PID))
		}
	}
	sandbox.Until(t, "the supervisor to die", func() bool { return h.processes("-EncodedCommand") == 0 })
	h.keepsGrowing("daemon.log")

	_, err := h.client.Stop(t.Context(), launcher.Ref{Name: "job"}, 0)
	wantError(t, err, run.ID, "left running", "--daemons")
	runs, err := h.client.Stop(t.Context(), launcher.Ref{Name: "job", Daemons: true}, 0)
	must(t, err)
	if len(runs) != 1 || runs[0].ID != run.ID || runs[0].State != launcher.Succeeded {
		t.Errorf("stop reported %+v, want the run, still succeeded", runs)
	}
	if h.processes("daemon.ps1") != 0 {
		t.Error("the daemon outlived stop")
	}
}
