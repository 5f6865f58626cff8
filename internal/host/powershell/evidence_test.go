//go:build linux

package powershell_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
	"github.com/castoff-cli/castoff/internal/test/host/windows"
	"github.com/castoff-cli/castoff/launcher"
)

func TestProfileThatEndsTheShell(t *testing.T) {
	t.Parallel()
	h := overSSH(t, windows.Options{})
	// All logins share this file.
	h.write(`C:\windows\system32\WindowsPowerShell\v1.0\profile.ps1`, `if ($env:CASTOFF_NAME -eq 'cut-short') {
		[IO.File]::WriteAllText("$PWD\line", [Environment]::CommandLine); [Environment]::Exit(0) }`)
	l, err := h.launch(launcher.Request{Name: "cut-short", Line: "Set-Content ran yes", Login: true, Once: true})
	wantError(t, err, "profile.ps1", "--login")
	if l.Outcome != launcher.OutcomeNotStarted || h.read("ran") != "" || len(h.find("succeeded.")) > 0 {
		t.Errorf("%s, with the markers %q", l.Outcome, h.find("succeeded."))
	}
	if line := h.read("line"); line == "" || strings.Contains(line, "cut-short") {
		t.Errorf("the payload's command line is %q, want one without the job's name", line)
	}
}

func TestShellThatExitsWithoutThePayload(t *testing.T) {
	t.Parallel()
	h := overSSH(t, windows.Options{})
	h.write(`bin\pwsh.exe`, h.read(`C:\windows\system32\cmd.exe`))
	run := h.start(launcher.Request{Name: "job", Line: "exit 0", Interpreter: []string{`bin\pwsh.exe`}, Settle: sandbox.Patience})
	if log := h.read(run.LogPath); run.State != launcher.Failed || !strings.Contains(log, "before it started the payload") {
		t.Errorf("%s, with the log %q", run.State, log)
	}
}

func TestRecordThatCannotBeUsed(t *testing.T) {
	t.Parallel()
	h := overSSH(t, windows.Options{})
	r := script(`$held = [IO.File]::Open("$env:CASTOFF_FILES\..\record", 'Open', 'Read', 'Read')
		[IO.File]::WriteAllText("$PWD\began", $PSCommandPath); [Threading.Thread]::Sleep(600000)`)
	r.Name, r.Interpreter = "myapp", []string{"powershell", "-NoProfile", "-File"}
	ref, record := launcher.Ref{Name: r.Name}, filepath.Join(filepath.Dir(h.path(h.start(r).LogPath)), "record")
	sandbox.Until(t, "the payload", func() bool { return h.read("began") != "" })
	if n := h.processes(r.Name); n > 0 || h.processes("job.ps1") != 1 {
		t.Errorf("%d command lines have the job's name, and the script is %s", n, h.read("began"))
	}

	// A folder in its place can be neither read nor written, even by an administrator.
	must(t, os.Rename(record, record+".kept"))
	must(t, os.Mkdir(record, 0o755))
	_, err := h.client.Stop(t.Context(), ref, 0)
	wantError(t, err, "record")
	must(t, os.Remove(record))
	must(t, os.Rename(record+".kept", record))

	// The payload keeps every writer out.
	runs, err := h.client.Stop(t.Context(), ref, 0)
	if err != nil || len(runs) != 1 || runs[0].State != launcher.Lost || h.processes("job.ps1") > 0 {
		t.Fatalf("a stop that cannot be recorded gave %+v, %v", runs, err)
	}
	must(t, h.client.Remove(t.Context(), ref))
	if left := h.find("Sleep(600000)"); len(left) > 0 {
		t.Errorf("rm left %q", left)
	}
}

// The server is cmd.exe under another name, and the call a launcher that replaces the job.
func TestStopSparesTheServerThatItCameThrough(t *testing.T) {
	t.Parallel()
	h := overSSH(t, windows.Options{})
	h.write("sshd.exe", h.read(`C:\windows\system32\cmd.exe`))
	next := batch("job", "exit 0")
	next.IfRunning = "replace"
	h.write("replace.cmd", standalone(t, next))
	run, log := h.finish(batch("job", `.\sshd.exe /c replace.cmd`))
	if *run.ExitCode != 125 || !strings.Contains(log, "started sshd") {
		t.Errorf("%s with %d, and the log %q", run.State, *run.ExitCode, log)
	}
}
