//go:build linux

package posix

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/castoff-cli/castoff/internal/host/protocol"
	"github.com/castoff-cli/castoff/internal/test/settings"
)

// This is how a boot would start one: no launcher, and next to no environment.
func TestASupervisorStartsFromARunsFolderAndARequest(t *testing.T) {
	const id = "0123456789abcdef"
	job := filepath.Join(t.TempDir(), "it's", "hosts", "machine", "jobs", "job")
	run := filepath.Join(job, "00000001-"+id)
	if err := os.MkdirAll(filepath.Join(run, "script"), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"record":        "created 1700000000 boot/1 .\nrequest digest 5000 user .\nlauncher 1 1 .\n",
		"script/job.sh": `echo "$1 $GREETING $CASTOFF_NAME $CASTOFF_RUN"`,
	} {
		if err := os.WriteFile(filepath.Join(run, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	request := fields(&protocol.Call{Verb: protocol.Launch, Name: "job", Job: &protocol.Job{
		Script: &protocol.File{Path: "job.sh"}, Interpreter: []string{"sh"}, Args: []string{"well"},
		Env: []protocol.Variable{{Name: "GREETING", Value: "met"}}, Settings: settings.With(map[string]string{"cwd": "/", "heartbeat": "500", "time_limit": "0"}),
	}}, 0)
	code := assemble(slices.DeleteFunc(selectFiles(protocol.Launch, nil, false), func(file string) bool { return !isPassed(file, nil) })...)

	cmd := exec.CommandContext(t.Context(), "sh", "-s")
	cmd.Env, cmd.SysProcAttr = []string{"PATH=/usr/bin:/bin"}, &syscall.SysProcAttr{Setsid: true}
	cmd.Stdin = strings.NewReader(code + shelter(variablesOf(code)) + assignments(request) + "supervise " + quote(run) + " setsid\n")
	if output, err := cmd.CombinedOutput(); err != nil || string(output) != "started\n" {
		t.Fatalf("the supervisor said %q, %v", output, err)
	}
	for path, want := range map[string]string{
		filepath.Join(run, "log"):              "well met job " + id + "\n",
		filepath.Join(run, "record"):           "\nexit 0 ",
		filepath.Join(job, "succeeded.digest"): id + "\n",
	} {
		if got, err := os.ReadFile(path); !strings.Contains(string(got), want) {
			t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
		}
	}
}
