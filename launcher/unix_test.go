//go:build unix

package launcher

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
	"github.com/castoff-cli/castoff/transport"
	"github.com/castoff-cli/castoff/transport/local"
)

func TestMain(m *testing.M) { sandbox.Main(m) }

func localHost(t *testing.T) *Host {
	return &Host{Dialer: local.Dialer{}, Dir: filepath.Join(t.TempDir(), "it's $a dir*")}
}

// finish launches a request, and returns the launch and the whole log.
func finish(t *testing.T, h *Host, r Request) (Launch, string) {
	t.Helper()
	plan, err := NewPlan(r)
	if err != nil {
		t.Fatal(err)
	}
	launch, err := h.Launch(t.Context(), plan)
	if err != nil {
		t.Fatal(err)
	}
	var log bytes.Buffer
	if _, err := h.Logs(t.Context(), Ref{Name: r.Name, Run: launch.Run.ID}, &log, LogOptions{Follow: true}); err != nil {
		t.Fatal(err)
	}
	return launch, log.String()
}

func TestTheHostProgramsVariablesStayOutOfThePayloads(t *testing.T) {
	t.Setenv("name", "it's\nmine")
	t.Setenv("dir", "")
	t.Setenv("key", "overridden")
	_, log := finish(t, localHost(t), Request{Name: "env", Program: "env", Env: []string{"key=given"}})
	for _, want := range []string{"\nname=it's\nmine\n", "\ndir=\n", "\nkey=given\n"} {
		if !strings.Contains("\n"+log, want) {
			t.Errorf("the payload's environment lacks %q", want)
		}
	}
}

func TestAScriptCanRunItself(t *testing.T) {
	// The second never spells its own path, like a script that sources a helper.
	for _, again := range []string{`exec "$0" again`, `eval "exec \"\$$#\" again"`} {
		script := "#!/bin/sh\n[ $# -gt 0 ] || " + again + "\necho \"$1\"\n"
		if _, log := finish(t, localHost(t), Request{Name: "self", Script: []byte(script)}); log != "again\n" {
			t.Errorf("%s: the log is %q", again, log)
		}
	}
}

func TestEveryByteReachesThePayload(t *testing.T) {
	var all []byte
	for b := 1; b < 256; b++ {
		all = append(all, byte(b))
	}
	quotes := strings.Repeat("'", 20<<10)
	_, log := finish(t, localHost(t), Request{
		Name: "bytes", Line: `printf '%s|' "$@" "$V"`, Args: []string{string(all), "\nEOF\n", quotes}, Env: []string{"V=" + string(all)},
	})
	if want := fmt.Sprintf("%s|\nEOF\n|%s|%[1]s|", all, quotes); log != want {
		t.Errorf("got %.600q", log)
	}
}

// cutShort ends a command's input early, as a dying connection does.
type cutShort struct {
	transport.Conn
	missing int
}

func (c cutShort) Exec(ctx context.Context, command transport.Command) (int, error) {
	request, err := io.ReadAll(command.Stdin)
	if err != nil {
		return 0, err
	}
	command.Stdin = bytes.NewReader(request[:len(request)-c.missing])
	return c.Conn.Exec(ctx, command)
}

func TestARequestThatIsCutShortDoesNothing(t *testing.T) {
	plan, err := NewPlan(Request{Name: "job", Line: "true", Env: []string{"TOKEN=hunter2"}})
	if err != nil {
		t.Fatal(err)
	}
	for _, missing := range []int{2, 3, 8, 30, 60, 100, 200, 400, 600, 800, 5000} {
		h := localHost(t)
		conn, err := h.Dialer.Dial(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		h.conn, h.OS = cutShort{conn, missing}, transport.Unix
		launch, err := h.Launch(t.Context(), plan)
		if _, statErr := os.Stat(h.Dir); launch.Outcome != OutcomeNotStarted || statErr == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%d bytes short: got %s, %v; the job directory: %v", missing, launch.Outcome, err, statErr)
		}
	}
}

// The fixture is a job directory as format 1 was first written. It never changes.
func TestFormat1OpensWhole(t *testing.T) {
	h := localHost(t)
	// Only a launch can say what this machine's folder is called.
	probe, _ := finish(t, h, Request{Name: "probe", Line: "true"})
	if err := h.Remove(t.Context(), Ref{Name: "probe"}); err != nil {
		t.Fatal(err)
	}
	jobs, _, _ := strings.Cut(probe.Run.LogPath, "/probe/")
	if err := os.CopyFS(jobs, os.DirFS("testdata/format-1/hosts/HOST/jobs")); err != nil {
		t.Fatal(err)
	}

	runs, err := h.Status(t.Context(), Ref{})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, r := range runs {
		var log bytes.Buffer
		if _, err := h.Logs(t.Context(), Ref{Name: r.Name, Run: r.ID}, &log, LogOptions{}); err != nil {
			t.Fatal(err)
		}
		code := "-"
		if r.ExitCode != nil {
			code = fmt.Sprint(*r.ExitCode)
		}
		got = append(got, fmt.Sprintf("%s %s %s %q started=%t %q", r.Name, r.State, code, r.Reason, !r.StartedAt.IsZero(), log.String()))
	}
	want := []string{
		`cancelled stopped - "cancelled before it started" started=false ""`,
		`failed failed 3 "" started=true "broken\n"`,
		`queued lost - "the host rebooted" started=false ""`,
		`running lost - "the host rebooted" started=true "busy\n"`,
		`stopped stopped 143 "" started=true ""`,
		`succeeded succeeded 0 "" started=true "a b 1\n"`,
		`timed-out timed_out 143 "" started=true ""`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}

	again, _ := finish(t, h, Request{Name: "succeeded", Script: []byte(`echo "$@" $A` + "\n"), Args: []string{"a b"}, Env: []string{"A=1"}, Cwd: "/", Once: true})
	if again.Outcome != OutcomeSkipped {
		t.Errorf("--once forgot the request: %s", again.Outcome)
	}
	if _, log := finish(t, h, Request{Name: "running", Line: "echo again", Group: "pool"}); log != "again\n" {
		t.Errorf("a launch into the old group logged %q", log)
	}
}
