package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
)

// children are the ways in which a process slips away from its parent. Each
// line leaves one whose pid is in ROLE.pid.
var children = map[string]string{
	"new-group":   `timeout 600 sh -c "$note" new-group &`,
	"double-fork": `(sh -c "$note" double-fork &)`,
	"setsid":      `setsid sh -c "$note" setsid &`,
	"daemon":      `(setsid sh -c "$note" daemon &)`,
	"no-env":      `(setsid env -i /bin/sh -c "$note" no-env &)`,
	"retitled":    `(setsid perl -e '$0 = "x" x 9000; open F, ">retitled.pid"; print F "$$\n"; close F; sleep 600' &)`,
	"stopped":     `(setsid sh -c 'echo $$ >stopped.pid; kill -STOP $$' &)`,
}

func slipperyScript() (script string, roles []string) {
	script = `note='echo $$ >$0.pid; exec sleep 600'` + "\n"
	for role, line := range children {
		script += line + "\n"
		roles = append(roles, role)
	}
	return script, roles
}

const amongEnded = "among ended runs"

// endRuns gives a job so many ended runs that, with one more, stop sweeps them together.
func (u *user) endRuns(name string) {
	for range 3 {
		u.finish(name, "true").gives(0, "state=succeeded")
	}
}

func TestStopFindsEveryKindOfChild(t *testing.T) {
	t.Parallel()
	for name, last := range map[string]string{"payload runs": "sleep 600", "payload has ended": "exit 0", amongEnded: "exit 0"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newLogin(t, goHost(t, login{machine: ":", unprivileged: true}))
			script, roles := slipperyScript()
			if name == amongEnded {
				u.endRuns("slippery")
			}
			u.run(u.save("slippery.sh", script+last)).gives(0, "outcome=started")
			// These are not the job's: one of another job, and one of the login.
			u.run("--wait", "-n", "other", "-c", `(setsid sh -c 'echo $$ >other.pid; exec sleep 600' &)`).exits(0)
			u.ask(`setsid sleep 600 >/dev/null 2>&1 & echo $! >bystander.pid`)
			for _, role := range append(roles, "other") {
				u.awaitFile(role + ".pid")
			}
			u.living(append(roles, "other", "bystander")...)
			u.castoff("stop", "slippery", "--daemons").exits(0)
			u.living("other", "bystander")
		})
	}
}

func TestStopCatchesATreeThatKeepsForking(t *testing.T) {
	t.Parallel()
	t.Run("payload runs", func(t *testing.T) { stopHopper(t, false) })
	t.Run(amongEnded, func(t *testing.T) { stopHopper(t, true) })
}

func stopHopper(t *testing.T, ended bool) {
	t.Parallel()
	u := newLogin(t, goHost(t, login{machine: ":", unprivileged: true}))
	// Each generation lives 20 ms, and leaves a sleeper now and then. There are at most 3000.
	const hopper = `trap '' TERM
		echo "$1" >>hops
		[ $(($1 % 10)) != 0 ] || sleep 600 &
		sleep 0.02
		[ "$1" -ge 3000 ] || setsid env -i /bin/sh ./hop $(($1 + 1)) &`
	u.write("hop", hopper)
	last, state := "sleep 600", "state=stopped"
	if ended {
		u.endRuns("hopper")
		last, state = "exit 0", "state=succeeded reason~stopped"
	}
	u.run("-n", "hopper", "-c", "sh ./hop 1; "+last).gives(0, "outcome=started")
	sandbox.Until(t, "twenty generations", func() bool { return strings.Count(u.read("hops"), "\n") > 20 })
	u.json("stop", "hopper", "--daemons", "--grace", "1s").gives(0, state)
	hops := u.read("hops")
	if left := u.ask(`ps -A -o stat= -o args= | grep -E '^[^Z].* (\./ho[p] |slee[p] 600$|slee[p] 0.02$)'; :`); left != "" {
		t.Errorf("left after stop:\n%s", left)
	}
	if u.read("hops") != hops || strings.Contains(hops, "\n3000\n") {
		t.Error("the tree went on after stop, or had ended by itself")
	}
}

// Processes that end while stop reads about them must not upset it.
func TestStopOnAHostThatKeepsForking(t *testing.T) {
	t.Parallel()
	l := bashLogin(t)
	l.machine = ":"
	u := newLogin(t, goHost(t, l))
	u.run("-n", "busy", "-c", `i=0; while [ $((i += 1)) -le 20000 ]; do sleep 0.0$((i % 9 + 1)) & sleep 0.002; done`).gives(0, "state=running")
	for range 8 {
		u.run("-n", "job", "--exec", "sleep", "600").gives(0, "outcome=started")
		u.json("stop", "job").gives(0, "state=stopped")
	}
	u.json("stop", "busy").gives(0, "state=stopped")
}

// A stop whose own shell dies has checked nothing.
func TestStopThatBreaksOffIsAnError(t *testing.T) {
	t.Parallel()
	bin := scratch(t)
	u := newLogin(t, goHost(t, login{machine: ":", path: bin + ":" + systemPath}))
	u.run("-n", "job", "--exec", "sleep", "600").gives(0, "state=running")
	// The record names the shell that is stopping the run.
	writeProgram(t, filepath.Join(bin, "awk"), `kill -KILL $(sed -n 's/^stop stopped \([0-9]*\) .*/\1/p' "$HOME"/.castoff/hosts/*/jobs/job/*/record)`)
	u.json("stop", "job").gives(125, "error~137 error~survive")
	must(t, os.Remove(filepath.Join(bin, "awk")))
	u.json("stop", "job").gives(0, "state=stopped")
}

func TestReusedPids(t *testing.T) {
	t.Parallel()
	u := newLogin(t, goHost(t, login{machine: ":"}))
	r := u.run("-n", "job", "--exec", "sleep", "600").gives(0, "state=running")
	supervisor := u.supervisorOf(r)
	u.ask("kill -KILL -1") // All but pid 1, on a machine that has only this job.
	u.awaitIdle()
	// Start times count in hundredths of a second, and no real host wraps its pids that
	// fast. Each new process leads a session too, whose id the run's may have had.
	u.ask(fmt.Sprintf(`sleep 0.05
		take() { echo $(($1 - 1)) >/proc/sys/kernel/ns_last_pid; setsid sleep 600 >/dev/null 2>&1 & echo $! >$2.pid; [ $! = $1 ]; }
		take %d as-supervisor && take %d as-payload`, supervisor, r.pid()))
	if reason := u.json("status", "job").gives(0, "state=lost").get("reason"); strings.Contains(reason, "still") {
		t.Errorf("the reason is %q", reason)
	}
	u.castoff("stop", "job").exits(0)
	u.castoff("rm", "job").exits(0)
	u.living("as-supervisor", "as-payload")
}
