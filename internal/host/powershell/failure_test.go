//go:build linux

package powershell_test

import (
	"context"
	"errors"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
	"github.com/castoff-cli/castoff/internal/test/host/windows"
	"github.com/castoff-cli/castoff/launcher"
	"github.com/castoff-cli/castoff/transport"
)

const (
	supervisorEntry = "Invoke-Supervisor $Request['path']"
	// malicious is the error that PowerShell raises when antivirus software objects to a script.
	malicious = `throw [Management.Automation.ParseException]::new([Management.Automation.Language.ParseError[]]@(
		[Management.Automation.Language.ParseError]::new({}.Ast.Extent, 'ScriptContainedMaliciousContent', 'Dieses Skript wurde blockiert.')))`
)

func TestSupervisorThatDiesAtItsStart(t *testing.T) {
	t.Parallel()
	h := overSSH(t, windows.Options{})
	h.patch(supervisorEntry, `if ($Request['method'] -eq 'task') { [Environment]::Exit(-1073741502) }; throw 'no luck'`)
	l, err := h.launch(h.counted())
	wantError(t, err, "breakaway: the supervisor exited with 125: no luck", "task: the supervisor exited with -1073741502 (0xC0000142), and gave no reason")
	// WMI's process may have gone before it could be opened.
	if l.Outcome != launcher.OutcomeNotStarted || err == nil || !regexp.MustCompile(`wmi: the supervisor (exited with 125|ended): no luck`).MatchString(err.Error()) {
		t.Errorf("%s, %v", l.Outcome, err)
	}
	h.tidy()
}

func TestBlockByAntivirus(t *testing.T) {
	t.Parallel()
	h := overSSH(t, windows.Options{})
	for _, place := range []string{supervisorEntry, "Set-StrictMode -Version 2"} {
		h.patch(place, malicious)
		l, err := h.launch(h.counted())
		wantError(t, err, "blocked by antivirus software", "antivirus software's log")
		if state := h.State(t); l.Outcome != launcher.OutcomeNotStarted || len(state.Tasks)+len(state.WMI) > 0 {
			t.Errorf("%s, after %d tasks; want no other way to be tried", l.Outcome, len(state.Tasks))
		}
	}
}

func TestExitWith0DuringAShutdown(t *testing.T) {
	t.Parallel()
	h := overSSH(t, windows.Options{})
	h.patch("(Get-Win32)::GetSystemMetrics(0x2000)", `[IO.File]::Exists("$env:USERPROFILE\down")`)
	r := batch("job", "echo now>down\r\nexit /b 0")
	r.Once, r.Settle = true, sandbox.Patience
	if run := h.start(r); run.State != launcher.Lost || !strings.Contains(run.Reason, "shutting down") || len(h.find("succeeded.")) > 0 {
		t.Errorf("%s (%s), with the markers %q", run.State, run.Reason, h.find("succeeded."))
	}
	l, err := h.launch(h.counted())
	if wantError(t, err, "shutting down"); l.Outcome != launcher.OutcomeNotStarted || h.read("count") != "" {
		t.Errorf("a launch during the shutdown is %s, and wrote %q", l.Outcome, h.read("count"))
	}
}

// The first attempt is stuck with its run made. The second gives up its own, which
// frees every number, and the third starts the payload. Then the first one fails.
func TestAnAttemptThatOutlivesItsRetry(t *testing.T) {
	t.Parallel()
	h := overSSH(t, windows.Options{})
	const step = "Write-Payload $path\n"
	dialer, attempts, ended := h.client.Dialer, 0, make(chan struct{})
	h.client.WaitForHost = sandbox.Patience
	h.client.Dialer = link{dialer: dialer, exec: func(ctx context.Context, conn transport.Conn, c transport.Command) (int, error) {
		switch attempts++; attempts {
		case 1:
			c = patched(t, c, step, `[IO.File]::WriteAllText("$env:USERPROFILE\stuck", 'yes')
				while (-not [IO.File]::Exists("$env:USERPROFILE\resume")) { [Threading.Thread]::Sleep(100) }; throw 'cut short'`+"\n")
			c.Stdout, c.Stderr = io.Discard, io.Discard
			go func() {
				defer close(ended)
				if own, err := dialer.Dial(t.Context()); err == nil {
					_, _ = own.Exec(t.Context(), c)
					_ = own.Close()
				}
			}()
			sandbox.Until(t, "the first attempt", func() bool { return h.read("stuck") != "" })
			return 0, io.ErrUnexpectedEOF
		case 2:
			c = patched(t, c, step, "Remove-Run $path; [Environment]::Exit(1)\n")
		}
		return conn.Exec(ctx, c)
	}}
	run, _ := h.finish(h.counted())
	status := func(when string) {
		runs, err := h.client.Status(t.Context(), launcher.Ref{Name: "count", Run: run.ID})
		if err != nil || len(runs) != 1 || runs[0].State != launcher.Succeeded {
			t.Errorf("%s, the runs are %+v, %v", when, runs, err)
		}
	}
	status("while the first attempt is stuck")
	h.write("resume", "")
	<-ended
	if records := h.find("launcher "); len(records) != 1 || h.read(run.LogPath+`\..\record`) == "" || h.read("count") != "tester tiger\r\n" {
		t.Errorf("the records are %q, and the payload wrote %q", records, h.read("count"))
	}
}

func TestReadyThatCannotLook(t *testing.T) {
	t.Parallel()
	h := overSSH(t, windows.Options{})
	h.patch("$answer = ''\n", "$answer = ''; $LaunchState.Deadline = 0\n")
	r := batch("job", `del "%CASTOFF_FILES%\..\log"`)
	r.Ready, r.Settle = "log:up", sandbox.Patience
	l, err := h.launch(r)
	if wantError(t, err, "--ready could not be checked", "deleted"); l.Outcome != launcher.OutcomeStarted || errors.Is(err, launcher.ErrNotReady) {
		t.Errorf("%s, %v", l.Outcome, err)
	}
}

func TestLooksAtARunThatChanges(t *testing.T) {
	t.Parallel()
	h := overSSH(t, windows.Options{})
	said := h.play(hostFiles(t, "core/*", "verbs/logs/*", "features/ready/*", "launch/*") + `
		$ErrorActionPreference = 'Stop'
		function Send-Line([string]$Line) { [Console]::WriteLine($Line) }
		function Send-Pulse { }
		$run = @{ Path = $env:USERPROFILE; Offset = 0; Pause = '' }
		$log = "$($run.Path)\log"

		$Request['ready'] = 'log'; $Request['ready_value'] = 'up'
		Initialize-Ready
		foreach ($text in ('.' * 3000000 + 'u'), ('.' * 3000000 + 'up'), ('-' * 9000), ('up' + '=' * 10000)) {
			[IO.File]::WriteAllText($log, $text)
			"ready $(Test-Log $run)"
		}

		[IO.File]::WriteAllText($log, 'old')
		Send-Log $run.Path
		[IO.File]::Move($log, "$log.1"); [IO.File]::WriteAllText($log, 'longer')
		Send-Log $run.Path

		# PowerShell takes three times the settle to reach the payload, which then fails at once.
		$State = @{ Now = 0 }; $LaunchState.Deadline = 6000; $Request['settle'] = 200
		function Get-Clock { $State.Now }
		function Wait-Record { $State.Now += 100 }
		function Update-Run($Run) { $Run }
		function Read-Text { if ($State.Now -lt 600) { 'shell' } }
		function Test-Over { $State.Now -ge 700 }
		[void](Wait-Settled $run)
		"watched until $($State.Now)"`)
	const want = "ready False\nready True\nready False\nready True\n" +
		"bytes 0 b2xk\nsent 3\nwarn the log was replaced on the host, and what the job prints from now on is missing\ntruncated\nbytes 0 bG9uZ2Vy\nsent 6\n" +
		"watched until 700\n"
	if said != want {
		t.Errorf("got\n%swant\n%s", said, want)
	}
}
