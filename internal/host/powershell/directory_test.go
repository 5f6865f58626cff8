//go:build linux

package powershell_test

import (
	"errors"
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/castoff-cli/castoff/internal/test/host/windows"
	"github.com/castoff-cli/castoff/launcher"
)

// withFixture gives the login a job directory that an earlier castoff wrote.
// Jobs outlive versions, so the fixture must never change.
func withFixture(t *testing.T) *host {
	h := overSSH(t, windows.Options{})
	stdout, _, _ := h.Run(t, `reg query HKLM\SOFTWARE\Microsoft\Cryptography /v MachineGuid`)
	_, machine, found := strings.Cut(stdout, "REG_SZ")
	if !found {
		t.Fatalf("no machine GUID in %q", stdout)
	}
	root := h.path(".castoff")
	must(t, os.CopyFS(root, os.DirFS("testdata/format-1")))
	must(t, os.Rename(root+"/hosts/MACHINE", root+"/hosts/"+strings.TrimSpace(machine)))
	return h
}

func TestFormat1IsStillRead(t *testing.T) {
	t.Parallel()
	h := withFixture(t)
	runs, err := h.client.Status(t.Context(), launcher.Ref{})
	must(t, err)
	got := map[string]string{}
	for _, run := range runs {
		got[run.Name] = strings.TrimSpace(string(run.State) + " " + run.Reason)
	}
	want := map[string]string{
		"done": "succeeded", "broken": "failed", "halted": "stopped", "slow": "timed_out",
		"waiting": "stopped cancelled before it started", "endless": "lost the host rebooted",
	}
	if !maps.Equal(got, want) {
		t.Errorf("the jobs are %v, want %v", got, want)
	}
	var log strings.Builder
	if run, err := h.client.Logs(t.Context(), launcher.Ref{Name: "broken"}, &log, launcher.LogOptions{Tail: new(1)}); err != nil || *run.ExitCode != 3 || log.String() != "échec\r\n" {
		t.Errorf("got the log %q, %+v, %v", &log, run, err)
	}
	if l, err := h.launch(launcher.Request{Name: "done", Line: "'ok'", Once: true}); l.Outcome != launcher.OutcomeSkipped {
		t.Errorf("a request that had succeeded is %s, %v; want skipped", l.Outcome, err)
	}
	if h.finish(batch("new", "exit 0")); h.read(`.castoff\format`) != "1\n" {
		t.Errorf("a launch has rewritten the format as %q", h.read(`.castoff\format`))
	}
}

func TestNamesThatWindowsWouldConfuse(t *testing.T) {
	t.Parallel()
	h := withFixture(t)
	for name, want := range map[string]string{"DONE": "letter case", "done.": "dot", "nul.txt": "device"} {
		l, err := h.launch(launcher.Request{Name: name, Line: "1"})
		if wantError(t, err, want); l.Outcome != launcher.OutcomeRefused {
			t.Errorf("%s is %s, want refused", name, l.Outcome)
		}
	}
	for _, name := range []string{"Done", "done."} {
		if err := h.client.Remove(t.Context(), launcher.Ref{Name: name}); !errors.Is(err, launcher.ErrNoJob) {
			t.Errorf("rm %s: %v, want no such job", name, err)
		}
	}
	if len(h.find("succeeded.")) != 1 {
		t.Error("the job called done has gone")
	}
}

// Wine derives a folder's ACL from its Unix mode.
func TestUnusableJobDirectories(t *testing.T) {
	t.Parallel()
	h := overSSH(t, windows.Options{})
	h.write(`open\format`, "1\n")
	must(t, os.Chmod(h.path("open"), 0o777))
	h.write("file", "")
	h.write(".castoff-request-old", "")
	h.write(".castoff-request-new", "")
	must(t, os.Chtimes(h.path(".castoff-request-old"), time.Time{}, time.Now().Add(-2*time.Hour)))

	for dir, want := range map[string]string{"open": "can be written by other users", "file": "cannot write to the job directory"} {
		h.client.Dir = dir
		l, err := h.launch(batch("job", "echo ran>ran"))
		if wantError(t, err, want, h.Profile+`\`+dir); l.Outcome != launcher.OutcomeRefused && l.Outcome != launcher.OutcomeNotStarted {
			t.Errorf("in %s the launch is %s", dir, l.Outcome)
		}
	}
	if left := h.find(".castoff-request-"); len(left) != 1 || !strings.HasSuffix(left[0], "new") {
		t.Errorf("the uploads left are %v, want only the recent one", left)
	}
}
