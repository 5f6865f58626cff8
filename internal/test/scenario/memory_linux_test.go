package scenario

import (
	"fmt"
	"path"
	"testing"

	"github.com/castoff-cli/castoff/internal/test/host/vm"
)

// greedyJob has a child that wants 128 MB, and is the kernel's first choice. It waits at a pipe before and after.
const greedyJob = `read -r _ <begin
sh -c 'echo 1000 >/proc/self/oom_score_adj && exec dd if=/dev/zero of=/dev/null bs=128M count=1'
echo "the child ended with $?"
read -r _ <finish`

// outOfMemoryMessage marks systemd's "A process of this unit has been killed by the OOM killer".
const outOfMemoryMessage = "MESSAGE_ID=fe6faa94e7774663a0da52717891d8ef"

func TestChildKilledForMemory(t *testing.T) {
	t.Parallel()
	v := vmHost{vm.New(t, vm.Config{})}
	v.do(t, "loginctl enable-linger plain && systemctl start user@$(id -u plain)")
	for _, c := range []struct{ manager, login string }{{"system", "root"}, {"user", "plain"}} {
		t.Run(c.manager+" scope", func(t *testing.T) {
			u := v.as(t, c.login)
			u.ask("mkfifo begin finish")
			job := u.run("--detach", "systemd", "--start-timeout", "3m", "-n", "greedy", "-c", greedyJob).gives(0, "state=running method=systemd")
			group := v.do(t, "cut -d: -f3 /proc/"+job.get("pid")+"/cgroup")
			unit := path.Base(group)
			// Filling the whole host would be slow, and systemd hears of either kill in the same way.
			v.do(t, "echo 32M >/sys/fs/cgroup"+group+"/memory.max")
			u.ask("echo >begin")

			// A job that ended sooner could get away before systemd acts.
			v.do(t, fmt.Sprintf("grep -qF %s <(exec journalctl -f -n all -o cat %s 2>&1 </dev/null)", unit, outOfMemoryMessage))
			if state := u.ask(fmt.Sprintf("XDG_RUNTIME_DIR=/run/user/$(id -u) systemctl --%s show -P ActiveState %s", c.manager, unit)); state != "active" {
				t.Fatalf("the job's scope is %s, since one child was killed for memory", state)
			}
			u.ask("echo >finish")
			u.json("wait", "greedy").gives(0, "state=succeeded")
			u.castoff("logs", "greedy").exits(0).prints("the child ended with 137\n")
		})
	}
}
