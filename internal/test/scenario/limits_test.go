package scenario

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/castoff-cli/castoff/internal/test/host/need"
	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
)

// The kernel counts a user's processes across all namespaces, so no two tests share one.
var (
	firstUID  = 40000 + rand.IntN(20000)
	uidsTaken atomic.Int32
)

// limitedLogin is a user whose sessions get the process limit in the file
// "slots", as prlimit takes it. The test's own questions are root's.
func limitedLogin(t *testing.T) (u *user, uid int) {
	uid = firstUID + int(uidsTaken.Add(1))
	u = newLogin(t, goHost(t, login{
		machine: fmt.Sprintf(`echo 200 >"$HOME/slots"; chown %d "$HOME"`, uid),
		before:  "read -r slots <slots",
		through: fmt.Sprintf("%s --reuid=%d --regid=%[2]d --clear-groups %s --nproc=$slots", need.Program(t, "setpriv"), uid, need.Program(t, "prlimit")),
	}))
	return u, uid
}

// stopsOrSaysSo checks that a stop either ends all these roles or exits with 125,
// and that rm refuses while one lives.
func (u *user) stopsOrSaysSo(name string, roles ...string) {
	u.Helper()
	stop := u.json("stop", name, "--grace", "1s").wait()
	if stop.code != 0 {
		stop.gives(125, "error")
	} else if stop.lists("")[0].matches("state=running") {
		stop.fatal("stop exits 0 with the run still running")
	}
	for _, role := range roles {
		if !u.isAlive(role) {
			continue
		}
		if stop.code == 0 {
			stop.fatal("stop exits 0 with the %s alive", role)
		}
		u.json("rm", name).gives(125, "error")
	}
}

func TestStopWithFewProcessSlots(t *testing.T) {
	t.Parallel()
	for free := 2; free <= 7; free++ {
		t.Run(fmt.Sprint(free, " free"), func(t *testing.T) {
			t.Parallel()
			u, uid := limitedLogin(t)
			u.run("--heartbeat", "10m", "-n", "job", "-c",
				`echo $$ >payload.pid; for i in $(seq 31); do sleep 600 & echo $! >child$i.pid; done; wait`).gives(0, "state=running")
			u.awaitFile("child31.pid")
			u.ask(fmt.Sprintf("echo $(($(pgrep -c -U %d) + %d)) >slots", uid, free))
			u.stopsOrSaysSo("job", "payload", "child1", "child31")
			u.write("slots", "200\n")
			u.castoff("stop", "job", "--grace", "1s").exits(0)
			u.living()
		})
	}
}

func TestStopWithABrokenTool(t *testing.T) {
	t.Parallel()
	for _, tool := range []string{"awk", "grep"} {
		for name, fault := range map[string]string{"fails": "exit 2", "prints nothing": "exit 0", "is killed": "kill -KILL $$"} {
			t.Run(tool+" "+name, func(t *testing.T) {
				t.Parallel()
				u := newLogin(t, goHost(t, withStandIns(t, login{machine: ":"}, `[ ! -e "$HOME/broken" ] || `+fault, tool)))
				u.run("--wait", "-n", "ended", "-c", detachedSleeper("leftover")+"; exit 3").gives(3, "state=failed")
				u.run("-n", "live", "-c", detachedSleeper("daemon")+"; echo $$ >payload.pid; exec sleep 600").gives(0, "state=running")
				u.awaitFile("leftover.pid")
				u.awaitFile("daemon.pid")
				u.write("broken", "yes")
				u.stopsOrSaysSo("live", "payload", "daemon")
				u.json("rm", "ended").gives(125, "error")
				u.stopsOrSaysSo("ended", "leftover")
				must(t, os.Remove(filepath.Join(u.seen, "broken")))
				u.castoff("stop", "ended").exits(0)
				u.castoff("stop", "live").exits(0)
				u.living()
			})
		}
	}
}

func TestTimeLimitOutlastsFailedForks(t *testing.T) {
	t.Parallel()
	// The payload raises its own limit, so that it need not race the supervisor for the last slot.
	const greedy = `ulimit -p 60; echo $$ >payload.pid
		for i in $(seq 32); do sleep 600 & all="$all $!"; done
		echo $! >child.pid
		`
	for name, rest := range map[string]string{"for a while": "sleep 3; kill $all; wait; exec sleep 600", "for good": "wait"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u, _ := limitedLogin(t)
			u.write("slots", "30:60\n")
			// The launch may itself find no slot.
			u.run("--heartbeat", "1s", "--time-limit", "6s", "-n", "job", "-c", greedy+rest).wait()
			u.awaitFile("child.pid")
			u.write("slots", "200\n")
			u.json("wait", "job", "--timeout", sandbox.Patience.String()).lists("state=timed_out")
			u.living()
			u.awaitIdle()
		})
	}
}

func TestTimeLimitOutlastsTheJobDirectory(t *testing.T) {
	t.Parallel()
	u := newLogin(t, goHost(t, login{machine: ":"}))
	// The launch may itself miss the directory.
	u.run("--time-limit", "5s", "-n", "job", "-c", detachedSleeper("daemon")+"; until rm -rf .castoff; do :; done; echo >deleted; sleep 600").wait()
	u.awaitFile("deleted")
	u.awaitIdle()
}

func TestSleepThatCannotBeRun(t *testing.T) {
	t.Parallel()
	u := newLogin(t, goHost(t, withStandIns(t, login{machine: ":"}, `[ ! -e "$HOME/broken" ] || { echo >"$HOME/tried"; exit 126; }`, "sleep")))
	r := u.run("--heartbeat", "1s", "-n", "job", "--exec", need.Program(t, "sleep"), "600").gives(0, "state=running")
	u.write("broken", "yes")
	u.awaitFile("tried")
	// The machine hands out its pids in order.
	forks, err := strconv.Atoi(strings.TrimSpace(u.ask(`sleep 4; sh -c "echo \$((\$\$ - $$))"`)))
	must(t, err)
	if forks > 40 {
		t.Errorf("%d forks in four seconds", forks)
	}
	must(t, os.Remove(filepath.Join(u.seen, "broken")))
	u.awaitBeats(r, 2)
	u.awaitStatus("job", "state=running")
}

// "kill 0" takes the timekeeper's sleep too, which must not then start over.
func TestTimeLimitOutlastsASignalToTheGroup(t *testing.T) {
	t.Parallel()
	u := newLogin(t, goHost(t, login{machine: ":"}))
	u.run("--wait", "--heartbeat", "1m", "--time-limit", "3s", "-n", "job", "-c",
		`for i in 1 2 3 4 5 6 7 8 9 10; do sleep 2; trap : TERM; kill 0; trap - TERM; done`).
		gives(1, "state=timed_out")
}
