//go:build linux

package powershell_test

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/castoff-cli/castoff/internal/test/host/need"
	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
	"github.com/castoff-cli/castoff/internal/test/host/windows"
	"github.com/castoff-cli/castoff/internal/test/host/windows/control"
	"github.com/castoff-cli/castoff/launcher"
	"github.com/castoff-cli/castoff/transport"
)

// forReboots replaces what Wine cannot give a login: a boot and a logon screen of its own, a folder that administrators own, and a network.
var forReboots = []string{
	"::ToInt64($times, 32))", "::ToInt64($times, 32) + $env:" + control.BootVariable + ")",
	control.BootedKey, control.BootedKey + `\$env:` + control.LoginVariable,
	"$Guardians = ", "$Guardians = [Security.Principal.WindowsIdentity]::GetCurrent().User.Value, ",
	"[Net.NetworkInformation.NetworkInterface]::GetIsNetworkAvailable()", "$true",
}

func rebootable(h *host, pairs ...string) *host {
	h.patch(slices.Concat(forReboots, pairs)...)
	return h
}

// stages is a request that notes each start in NAME.txt. Each of ends is "STAGE.ATTEMPT CODE", and any other start stays.
func stages(name string, reboots int, ends ...string) launcher.Request {
	text := "echo began %CASTOFF_STAGE%.%CASTOFF_ATTEMPT%\r\n>>" + name + ".txt echo %CASTOFF_STAGE%.%CASTOFF_ATTEMPT%\r\n" +
		`>>"%CASTOFF_OUTPUT%" echo stage%CASTOFF_STAGE%=%USERNAME%,%CASTOFF_HOST%` + "\r\n" +
		`>"%CASTOFF_RESULTS%\%CASTOFF_STAGE%" echo kept` + "\r\n" +
		`if defined TOKEN if "%TOKEN:~-3%"=="` + secret[len(secret)-3:] + `" if exist "%~dp0sent.txt" type "%CASTOFF_FILES%\sent.txt"` + "\r\n"
	for _, end := range ends {
		start, code, _ := strings.Cut(end, " ")
		text += "if %CASTOFF_STAGE%.%CASTOFF_ATTEMPT%==" + start + " exit /b " + code + "\r\n"
	}
	r := batch(name, text+"ping -n 900 127.0.0.1 >nul")
	r.Reboots, r.RetryDelay = reboots, 10*time.Millisecond
	return r
}

func vaultOf(run launcher.Run) string { return `C:\ProgramData\castoff\run-` + run.ID }

func (h *host) began(name, want string) {
	h.t.Helper()
	if got := strings.Join(strings.Fields(h.read(name+".txt")), " "); got != want {
		h.t.Errorf("%s began %q, want %q", name, got, want)
	}
}

func (h *host) awaitBoots(n int) {
	h.t.Helper()
	sandbox.Until(h.t, "the reboot", func() bool { return h.State(h.t).Boots >= n })
}

func (h *host) ends(name string, state launcher.State, reason string) launcher.Run {
	h.t.Helper()
	run, err := h.client.Wait(h.t.Context(), launcher.Ref{Name: name})
	if err != nil || run.State != state || !strings.Contains(run.Reason, reason) {
		h.t.Fatalf("%s is %s (%s), want %s (%s): %v\n%s\n%s", name, run.State, run.Reason, state, reason, err,
			h.read(run.LogPath), h.read(strings.TrimSuffix(run.LogPath, "log")+"record"))
	}
	return run
}

// leftNothing checks that there were so many reboots, and that no trace of a hook is left.
func (h *host) leftNothing(boots int, runs ...launcher.Run) {
	h.t.Helper()
	for _, run := range runs {
		if _, err := os.Stat(h.path(vaultOf(run))); err == nil {
			h.t.Errorf("%s has left its vault", run.Name)
		}
	}
	if tasks, format := h.RegisteredTasks(h.t), h.read(`.castoff\format`); len(tasks) > 0 || format != "1.1\n" || h.State(h.t).Boots != boots {
		h.t.Errorf("%d tasks are left, the format is %q, and there were %d reboots, want %d", len(tasks), format, h.State(h.t).Boots, boots)
	}
}

func TestStagesOverSSH(t *testing.T) {
	t.Parallel()
	h := rebootable(overSSH(t, windows.Options{SpaceInProfile: true}))
	h.SetFaults(t, windows.Faults{Boot: windows.Late})
	r := stages("job", 1, "1.1 3010", "2.1 3", "2.2 0")
	r.Retries, r.Once, r.Env, r.Files = 1, true, []string{"TOKEN=" + secret}, []string{filepath.Join(t.TempDir(), "sent.txt")}
	must(t, os.WriteFile(r.Files[0], []byte("sent along\r\n"), 0o600))
	run := h.start(r)
	h.awaitBoots(1)

	// The host is back, and the hook has yet to run.
	l, err := h.launch(r)
	if err != nil || l.Outcome != launcher.OutcomeKept || l.Run.ID != run.ID || !strings.Contains(l.Run.Reason, "rebooting: the host is back") {
		t.Errorf("a second launch is %s, %s (%s): %v", l.Outcome, l.Run.State, l.Run.Reason, err)
	}
	if format, found := h.read(`.castoff\format`), h.find(secret); format != "1.1\n" || len(found) > 0 {
		t.Errorf("the format is %q, and the secret is in %q", format, found)
	}
	task := h.RegisteredTasks(t)[0].XML
	if !regexp.MustCompile(`(?s)<BootTrigger>.*S4U.*HighestAvailable.*PT0S`).MatchString(task) || strings.Contains(task+decoded(task), secret) {
		t.Errorf("the task is\n%s", task)
	}
	checkAgainstSchema(t, task)
	// The hook must not run what the login can write.
	h.write(strings.TrimSuffix(run.LogPath, "log")+`script\job.cmd`, "exit /b 9")
	h.SetFaults(t, windows.Faults{})

	run = h.ends("job", launcher.Succeeded, "")
	const want = "began 1.1\nsent along\ncastoff: stage 2, attempt 1, after the reboot\nbegan 2.1\nsent along\n" +
		"castoff: stage 2, attempt 2, after exit code 3\nbegan 2.2\nsent along\n"
	if log := strings.ReplaceAll(h.read(run.LogPath), "\r\n", "\n"); log != want || run.Stage != 2 || run.Attempt != 2 {
		t.Errorf("stage %d, attempt %d, with the log\n%s", run.Stage, run.Attempt, log)
	}
	if out := run.Outputs; out["stage1"] == "" || out["stage2"] != out["stage1"] || h.read(strings.TrimSuffix(run.LogPath, "log")+`results\2`) == "" || len(h.find("succeeded.")) != 1 {
		t.Errorf("the outputs are %q, or the result or the marker is missing", out)
	}
	h.leftNothing(1, run)
}

// The client follows the run through the reboot, and the payload asks for one too many.
func TestStagesOverWinRM(t *testing.T) {
	t.Parallel()
	h := rebootable(overWinRM(t, windows.Options{}))
	r := stages("job", 1, "1.1 3010", "2.1 1641")
	r.System, r.Retries = true, 1
	h.start(r)
	run := h.ends("job", launcher.Failed, "more reboots than")
	if run.Stage != 2 || *run.ExitCode != 1641 || !strings.HasPrefix(run.Outputs["stage2"], "SYSTEM,") {
		t.Errorf("stage %d exited with %d, and the outputs are %q", run.Stage, *run.ExitCode, run.Outputs)
	}
	h.began("job", "1.1 2.1")
	h.leftNothing(1, run)
}

// One power cut meets runs in every condition.
func TestRebootThatWasNotAskedFor(t *testing.T) {
	t.Parallel()
	need.Soak(t)
	h := rebootable(overSSH(t, windows.Options{}))
	var warnings []string
	h.client.OnWarning = func(text string) { warnings = append(warnings, text) }
	runs := map[string]launcher.Run{}
	var all []launcher.Run
	for _, name := range []string{"retried", "spent", "stopped", "deleted", "linked", "emptied", "overdue"} {
		r := stages(name, 1, "1.2 0")
		r.ForceReboot = true
		if name != "spent" {
			r.Retries = 1
		}
		if name == "overdue" {
			r.TimeLimit = time.Hour
		}
		runs[name] = h.start(r)
		all = append(all, runs[name])
		sandbox.Until(t, name+" to begin", func() bool { return h.read(name+".txt") != "" })
	}
	if !slices.Contains(warnings, "a reboot that this job asks for would end other live jobs: retried, spent") {
		t.Errorf("the warnings are %q", warnings)
	}
	h.SetFaults(t, windows.Faults{Boot: windows.Late})
	h.Reboot(t)
	folder := func(name string) string { return filepath.Dir(h.path(runs[name].LogPath)) }
	must(t, os.RemoveAll(folder("deleted")))
	must(t, os.Rename(folder("linked"), h.path("elsewhere")))
	must(t, os.Symlink("../../../../../elsewhere", folder("linked")))
	before := h.read(`elsewhere\record`)
	must(t, os.Remove(h.path(vaultOf(runs["emptied"])+`\request`)))
	h.write(vaultOf(runs["overdue"])+`\record`, h.read(vaultOf(runs["overdue"])+`\record`)+"spent 0 1700000000 .\n")
	if got, err := h.client.Stop(t.Context(), launcher.Ref{Name: "stopped"}, time.Second); err != nil || got[0].State != launcher.Stopped || len(h.RegisteredTasks(t)) != len(all)-1 {
		t.Errorf("stop gave %+v, and left %d tasks: %v", got, len(h.RegisteredTasks(t)), err)
	}
	h.SetFaults(t, windows.Faults{})
	sandbox.Until(t, "the hooks to go", func() bool { return len(h.RegisteredTasks(t)) == 0 })
	if after := h.read(`elsewhere\record`); after != before {
		t.Errorf("the hook has followed a link:\n%s", after)
	}
	must(t, os.Remove(folder("linked")))
	must(t, os.Rename(h.path("elsewhere"), folder("linked")))

	h.ends("retried", launcher.Succeeded, "")
	h.ends("spent", launcher.Lost, "rebooted")
	h.ends("emptied", launcher.Lost, "rebooted")
	h.ends("overdue", launcher.TimedOut, "")
	for name := range runs {
		if name == "retried" {
			h.began(name, "1.1 1.2")
		} else {
			h.began(name, "1.1")
		}
	}
	for _, name := range []string{"linked", "emptied"} {
		must(t, h.client.Remove(t.Context(), launcher.Ref{Name: name}))
	}
	h.leftNothing(1, all...)
}

func TestRebootsThatDoNotHappen(t *testing.T) {
	t.Parallel()
	need.Soak(t)
	h := rebootable(overSSH(t, windows.Options{}), "Wait-Pause $Path 30000", "Wait-Pause $Path 100")
	h.SetFaults(t, windows.Faults{Shutdown: windows.Fails})
	h.start(stages("refused", 1, "1.1 194"))
	refused := h.ends("refused", launcher.Failed, "refused to reboot")
	if log := h.read(refused.LogPath); !strings.Contains(log, "Access is denied") {
		t.Errorf("the log is\n%s", log)
	}
	h.SetFaults(t, windows.Faults{Shutdown: windows.Idle})
	h.start(stages("late", 1, "1.1 194"))
	late := h.ends("late", launcher.Failed, "did not begin it in time")

	h.SetFaults(t, windows.Faults{})
	r := stages("ok", 1, "1.1 3010")
	r.OKCodes = []int64{3010}
	h.start(r)
	ok := h.ends("ok", launcher.Succeeded, "")

	rebootable(h, "Wait-Pause $Path 500", "Wait-Pause $Path 90000")
	r = stages("stopped", 1, "1.1 194")
	r.Settle = sandbox.Patience
	if run := h.start(r); !strings.Contains(run.Reason, "rebooting, as stage 1 asked") {
		t.Errorf("before the reboot the run is %s (%s)", run.State, run.Reason)
	}
	stopped, err := h.client.Stop(t.Context(), launcher.Ref{Name: "stopped"}, time.Second)
	if err != nil || stopped[0].State != launcher.Stopped {
		t.Fatalf("stop gave %+v: %v", stopped, err)
	}

	h.SetFaults(t, windows.Faults{TaskCreate: windows.Fails})
	_, err = h.launch(stages("unhooked", 1))
	wantError(t, err, "the boot hook cannot be installed", "denied")
	h.began("unhooked", "")

	rebootable(h, "['start_timeout'] / 2", "['start_timeout'] / 200")
	h.SetFaults(t, windows.Faults{TaskRun: windows.Idle})
	_, err = h.launch(stages("waiting", 1))
	wantError(t, err, "the boot hook cannot run", "has not started")
	h.began("waiting", "")
	h.leftNothing(0, refused, late, ok, stopped[0])
}

func TestRebootThatSomeoneElseHasAskedFor(t *testing.T) {
	t.Parallel()
	need.Soak(t)
	h := overSSH(t, windows.Options{})
	answer := func(code string) {
		rebootable(h, "Wait-Pause $Path 30000", "Wait-Pause $Path 10", `Invoke-Tool shutdown.exe "`, `Invoke-Tool cmd.exe "/c echo>$($Request['cwd'])\asked`+code+` x& exit `+code+" & rem ")
	}
	answer("1190")
	h.start(stages("scheduled", 1, "1.1 3010"))
	scheduled := h.ends("scheduled", launcher.Failed, "refused to reboot")
	if log := h.read(scheduled.LogPath); !strings.Contains(log, "1190") {
		t.Errorf("the log is\n%s", log)
	}
	answer("1115")
	r := stages("begun", 1, "1.1 3010", "2.1 0")
	r.Heartbeat = time.Second
	begun := h.start(r)
	sandbox.Until(t, "the request for a reboot", func() bool { return h.read("asked1115") != "" })
	for range 3 {
		beat := h.read(begun.HeartbeatPath)
		sandbox.Until(t, "a heartbeat", func() bool { return h.read(begun.HeartbeatPath) != beat })
	}
	h.Reboot(t)
	h.ends("begun", launcher.Succeeded, "")
	h.began("begun", "1.1 2.1")

	// This shutdown is given up, and the next request is refused.
	rebootable(h, "Wait-Pause $Path 30000", "Wait-Pause $Path 10", `Invoke-Tool shutdown.exe "`, `Invoke-Tool cmd.exe "/c exit $(if ($RebootState['Twice']) { 5 } else { ($RebootState.Twice = 1115) })& rem `)
	h.start(stages("abandoned", 1, "1.1 3010"))
	h.leftNothing(1, scheduled, begun, h.ends("abandoned", launcher.Failed, "refused to reboot"))
}

func TestRebootsAreRefused(t *testing.T) {
	t.Parallel()
	need.Soak(t)
	h := overSSH(t, windows.Options{})
	// All that Wine makes is the login's.
	_, err := h.launch(stages("job", 1))
	wantError(t, err, `ProgramData\castoff`, "no administrator owns")
	rebootable(h, "$principal.IsInRole([Security.Principal.WindowsBuiltInRole]::Administrator)", "$false")
	_, err = h.launch(stages("job", 1))
	wantError(t, err, "needs an elevated administrator")

	rebootable(h)
	_, err = h.launch(launcher.Request{Name: "job", Line: "exit 0", Login: true, Reboots: 1})
	wantError(t, err, "leave out --login")
	h.write(`open\tool.cmd`, "@echo 1.1 >job.txt")
	must(t, os.Chmod(h.path("open"), 0o777))
	_, err = h.launch(launcher.Request{Name: "job", Program: `open\tool.cmd`, Reboots: 1})
	wantError(t, err, `\open without being elevated`)
	h.began("job", "")
	if tasks := h.State(t).Tasks; len(tasks) > 0 {
		t.Errorf("%d tasks were made", len(tasks))
	}
}

func TestLauncherReturnsBeforeItsReboot(t *testing.T) {
	t.Parallel()
	need.Soak(t)
	h := rebootable(overSSH(t, windows.Options{}))
	r := script(`"began $env:CASTOFF_STAGE"; if ($env:CASTOFF_STAGE -lt 3) { exit 3010 }`)
	r.Name, r.Reboots, r.Settle, r.LogLimit, r.IdleLimit = "job", 2, sandbox.Patience, 1<<20, sandbox.Patience
	text := standalone(t, r)
	lines := regexp.MustCompile(`(?m)^(@rem [0-9a-f]{12} )(.*\n)`)
	var envelope, changed string
	for _, line := range lines.FindAllStringSubmatch(text, -1) {
		envelope += ":" + line[2]
	}
	whole, _ := io.ReadAll(patched(t, transport.Command{Stdin: strings.NewReader(envelope)}, forReboots...).Stdin)
	for _, line := range strings.Fields(string(whole)) {
		for piece := range slices.Chunk([]byte(line[1:]), 2000) {
			changed += lines.FindStringSubmatch(text)[1] + string(piece) + "\n"
		}
	}
	h.write("launch.cmd", changed+lines.ReplaceAllString(text, ""))
	if stdout, stderr, code := h.Run(t, "launch.cmd"); code != 0 || !strings.Contains(stdout, "about to reboot") {
		t.Fatalf("exit code %d: %s%s", code, stdout, stderr)
	}
	var log strings.Builder
	run, err := h.client.Logs(t.Context(), launcher.Ref{Name: "job"}, &log, launcher.LogOptions{Follow: true})
	const want = "began 1\ncastoff: stage 2, attempt 1, after the reboot\nbegan 2\ncastoff: stage 3, attempt 1, after the reboot\nbegan 3\n"
	if err != nil || run.State != launcher.Succeeded || strings.ReplaceAll(log.String(), "\r\n", "\n") != want {
		t.Errorf("%s (%s): %v\n%s", run.State, run.Reason, err, &log)
	}
	h.leftNothing(2, run)
}
