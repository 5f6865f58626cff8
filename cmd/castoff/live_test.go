//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/kballard/go-shellquote"

	"github.com/castoff-cli/castoff/internal/test/host/need"
	"github.com/castoff-cli/castoff/internal/test/host/sshserver"
)

// A window is a call in tmux, which knows what a person would see.
type window struct {
	*client
	socket string
}

func (c *client) inWindow(columns int, line string, args ...string) *window {
	// A socket's path must be short.
	dir, err := os.MkdirTemp("", "tmux")
	if err != nil {
		c.t.Fatal(err)
	}
	w, k := &window{c, filepath.Join(dir, "s")}, c.command(line, args...)
	command := "trap : INT; env -i " + shellquote.Join(append(k.Env, k.Args...)...) + `; echo "exit $?"; read -r _`
	w.tmux("new-session", "-d", "-x", fmt.Sprint(columns), "-y", "24", "-c", c.home, "sh", "-c", command)
	c.t.Cleanup(func() { w.tmux("kill-server"); _ = os.RemoveAll(dir) })
	return w
}

func (w *window) tmux(args ...string) string {
	out, err := exec.Command(need.Program(w.t, "tmux"), append([]string{"-S", w.socket, "-f", os.DevNull}, args...)...).CombinedOutput()
	if err != nil {
		w.t.Fatalf("tmux %s: %v: %s", args[0], err, out)
	}
	return string(out)
}

// shows waits until the screen matches.
func (w *window) shows(pattern string) {
	w.t.Helper()
	var shown string
	if !eventually(func() bool {
		shown = strings.TrimRight(w.tmux("capture-pane", "-p"), "\n")
		return regexp.MustCompile(pattern).MatchString(shown)
	}) {
		w.t.Fatalf("want %s, but the screen shows:\n%s", pattern, shown)
	}
	w.t.Logf("\n%s", shown)
}

// failOrHang does what a file in the host's home says.
const failOrHang = `if [ -e fail ]; then sleep 1; echo "no space left"; exit 3; fi
if [ -e hang ]; then
	echo "waiting for a lock, $(printf 'and so on %.0s' 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)"
	` + untilReleased + `
fi
echo finished`

func TestTheHungHostAndTheFailedOneAreInSight(t *testing.T) {
	t.Parallel()
	for _, columns := range []int{80, 160} {
		t.Run(fmt.Sprint(columns), func(t *testing.T) {
			t.Parallel()
			c := newClient(t)
			var hung *sshserver.Server
			for i, file := range []string{"fine", "hang", "fail"} {
				server := c.host(fmt.Sprintf("etcd-%d.eu-west.example", i+1), sshserver.Config{})
				if writeFile(t, filepath.Join(server.Home, file), ""); file == "hang" {
					hung = server
				}
			}
			const reach = "-H etcd-[1:3].eu-west.example"
			run := c.inWindow(columns, "run --wait -n up "+reach+" -c", failOrHang)
			run.shows(`\Acastoff: etcd-3\S+: up failed with exit code 3\ncastoff: etcd-3\S+: \| no space left\n.*2/3 .*1 failed.*; etcd-2\S+ silent \d+s\z`)

			logins := hung.Connections()
			watch := c.inWindow(columns, "status up --watch "+reach)
			const board = `\A3 hosts: .*\nHOST .* LAST LINE\netcd-3.eu-west.example +up +failed \(3\) .* no space left\netcd-2\S+ +up +running +\d\S+ +\d\S+ +waiting for a .*\.\.\.\netcd-1\S+ +up +succeeded .* finished\z`
			watch.shows(board)
			watch.tmux("resize-window", "-x", fmt.Sprint(240-columns))
			watch.shows(fmt.Sprintf(`(?m)^etcd-2.{%d}\.\.\.$`, 240-columns-len("etcd-2...")-1))
			watch.shows(board)

			c.release()
			watch.shows(`\A3 hosts: 2 succeeded, 1 failed\nHOST .*\netcd-3.*\netcd-1.*\netcd-2.* finished\nexit 0\z`)
			run.shows(`\n2 succeeded .*\n1 failed +etcd-3(?s:.*)\nexit 1\z`)
			if n := hung.Connections() - logins; n != 1 {
				t.Errorf("the watch logged in %d times", n)
			}
		})
	}
}

func TestAWatchOfAThousandHosts(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	c.simulate(func(_ context.Context, s *simulated) {
		s.say("hello 1 unix")
		if s.User == "u987" {
			s.report("record exit 3 1700000001 200", "tail \x1b[2Jbroken")
		} else {
			s.report("tail working")
		}
		s.say("done")
	})
	w := c.inWindow(80, "status --watch --tail 1 -i", c.simulatedHosts(1000))
	w.shows(`\A1000 hosts: 999 running, 1 failed\nHOST .*\nu987@sim .*failed \(3\) .*\\x1b\[2Jbroken\n(u\d+@sim .* working\n){19}and 980 more`)
	w.tmux("resize-window", "-y", "10")
	w.shows(`\A1000 hosts: .*\nHOST .*\nu987@sim .*\n(u\d+@sim .* working\n){5}and 994 more.*\z`)
	w.tmux("send-keys", "C-c")
	w.shows(`u987@sim .*\n(?s:.*)and 994 more.*\nexit 130\z`)
}

func TestAWatchPrintsChangesAndNoSecret(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	c.host("a", sshserver.Config{})
	c.host("b", sshserver.Config{})
	c.env = []string{"TOKEN=hunter2"}
	const payload = `echo "token $TOKEN"; ` + untilReleased + "; exit 3"
	c.exits(0, "run -H a -n up --secret TOKEN --ready log:token -c", payload)
	plain, json := c.command("status -H a,b up --watch").start(), c.command("status -H a,b up --watch --json --state failed").start()
	plain.await(&plain.stdout, "a: up running").await(&plain.stdout, "b: up no such job")
	w := c.inWindow(80, "status -H a --watch")
	w.shows(`\na +up +running .*may hold secrets`)
	c.inWindow(80, "status -H a --watch --tail 1").shows(`\na +up +running .*token hunter2`)

	// The rollout reaches another host.
	c.exits(0, "run -H b -n up -e TOKEN=plain --ready log:token -c", payload)
	plain.await(&plain.stdout, "b: up running")
	c.release()
	plain.exits(0).expect(&plain.stdout, "a: up failed with exit code 3", "b: up failed with exit code 3", "\n2 hosts: 2 failed\n")
	plain.expect(&plain.stderr, "castoff: b: | token plain\n", "hint: to read the log: castoff logs -H a up --run ")
	json.exits(0).expect(&json.stdout, `"log_tail":["token plain"]`)
	if n := strings.Count(plain.stdout.String(), " running"); n != 2 || strings.Contains(json.stdout.String(), `"running"`) {
		t.Errorf("want each change once, and only the states asked for: %s\n%s", plain, json)
	}
	if strings.Contains(plain.String()+json.String(), "hunter2") {
		t.Errorf("a secret is shown: %s\n%s", plain, json)
	}
}

func TestAWatchOutlastsALostConnectionAndAHostThatIsDown(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	var looks atomic.Int32
	c.simulate(func(_ context.Context, s *simulated) {
		s.say("hello 1 unix")
		switch looks.Add(1) {
		case 1:
			s.report()
		case 2:
			return
		default:
			s.report("record exit 0 1700000001 200")
		}
		s.say("done")
	})
	c.configure(refusingEntry("down"))
	k := c.exits(125, "status job --watch -H u@sim,down")
	if !regexp.MustCompile(`(?s)u@sim: job running.*u@sim: job unknown.*u@sim: job succeeded.*\n2 hosts: 1 succeeded, 1 unknown\n`).MatchString(k.stdout.String()) {
		t.Errorf("got %s", k)
	}
}
