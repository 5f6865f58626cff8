//go:build linux

package powershell_test

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/test/host/windows"
	"github.com/castoff-cli/castoff/launcher"
	"github.com/castoff-cli/castoff/transport"
)

func standalone(t *testing.T, r launcher.Request) string {
	t.Helper()
	text, _, err := plan(t, r).Script(transport.Windows, launcher.ScriptOptions{})
	must(t, err)
	return string(text)
}

func TestLauncherIsPlainText(t *testing.T) {
	r := script("'é'\n"+strings.Repeat("# filler\n", 10000), "%PATH%")
	text := standalone(t, r)
	if text != standalone(t, r) {
		t.Error("the same request gave two launchers")
	}
	if _, command, _ := strings.Cut(text, ` -Command "`); strings.ContainsAny(command[:strings.Index(command, "\"\n")], `"%`) {
		t.Errorf("cmd.exe would change the command: %s", command)
	}
	for line := range bytes.Lines([]byte(text)) {
		if len(line) > 4000 || !regexp.MustCompile(`^@[ -~]+\n$`).Match(line) {
			t.Fatalf("a line is long, echoed or not ASCII: %.80q", line)
		}
	}
}

// Three launchers in one file, as Terraform joins inline lines, with both kinds of line ending.
func TestLaunchersInOneFile(t *testing.T) {
	t.Parallel()
	h := overSSH(t, windows.Options{SpaceInProfile: true})
	first := launcher.Request{ScriptName: "looper1.ps1", Script: []byte("$env:PSModulePath; $env:TOKEN.Length; " + looper("looper1")), Env: []string{"TOKEN"}, Ready: "log:15"}
	failing := batch("failing", "echo the cause\r\nexit /b 9")
	failing.Ready = "file:never"
	h.write("inline.cmd", strings.ReplaceAll(standalone(t, first), "\n", "\r\n")+standalone(t, first)+standalone(t, failing)+"echo not reached\n")
	stdout, stderr, code := h.Run(t, `set "PSModulePath=C:\own;C:\Program Files\PowerShell\7\Modules" && set "TOKEN=`+secret+`" && inline.cmd`)
	h.write("inline.cmd", "")

	const details = ` \(run [0-9a-f]{16}, pid \d+, breakaway, request \w+\)\r\n`
	want := "^castoff: looper1: started, running" + details + "castoff: looper1: kept, running" + details + "castoff: failing: started, failed with exit code 9" + details + "$"
	if code != 9 || !regexp.MustCompile(want).MatchString(stdout) || stderr != "  | the cause\r\n" {
		t.Fatalf("exit code %d, with the output %q and the messages %q", code, stdout, stderr)
	}
	h.keepsGrowing("looper1.log")
	if len(h.find(`C:\own`)) != 1 || len(h.find(`PowerShell\7`)) != 0 {
		t.Error("the payload's module path should have the login's own folder, and not PowerShell 7's")
	}
}

// A remote desktop has a TEMP of its own, which is deleted at sign-out.
func TestLauncherOnARemoteDesktop(t *testing.T) {
	t.Parallel()
	h := overSSH(t, windows.Options{})
	h.write(`desktop\file`, "")
	r := script(`"$env:TEMP $env:TMP $env:OTHER"; 'déjà 日本語'; exit 9`)
	r.Detach, r.Ready = launcher.Task, "file:never"
	h.write("job.cmd", standalone(t, r))
	_, stderr, code := h.Run(t, `set "TEMP=%USERPROFILE%\desktop" && set "TMP=%USERPROFILE%\desktop" && set "OTHER=passed" && job.cmd`)
	temp := h.Profile + `\AppData\Local\Temp `
	if want := "  | " + temp + temp + "passed\r\n  | déjà 日本語\r\n"; code != 9 || stderr != want {
		t.Errorf("exit code %d and %q, want 9 and %q", code, stderr, want)
	}

	h.write("job.cmd", regexp.MustCompile(`@rem \w+ \.\n`).ReplaceAllString(standalone(t, r), ""))
	if _, stderr, code = h.Run(t, "job.cmd"); code != 125 || stderr != "PowerShell: the request was truncated\r\n" {
		t.Errorf("a damaged launcher exited with %d, and said %q", code, stderr)
	}
}
