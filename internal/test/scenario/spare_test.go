package scenario

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/test/host/need"
	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
	"github.com/castoff-cli/castoff/internal/test/host/sshd"
)

// Without systemd, an sshd that a job restarts descends from that job, as does every later login.
func TestStopSparesTheServerThatItCameThrough(t *testing.T) {
	t.Parallel()
	for name, last := range map[string]string{"payload runs": "exec sleep 600", "payload has ended": "exit 0", amongEnded: "exit 0"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			machine := goHost(t, login{machine: "[ ! -d /run/systemd ] || mount -t tmpfs none /run/systemd"})
			// This one only lends its keys and configuration to the machine's.
			s, port := sshd.OpenSSH(t, sshd.Config{Home: machine.home}), sandbox.FreePort(t)
			serve := fmt.Sprintf(`%s -f '%s/sshd_config' -p %d -E "$PWD/sshd.log" -o "PidFile=$PWD/sshd.pid"`, need.Program(t, "sshd"), s.Dir, port)
			machine.ask(t, machine.home, serve)
			h := sshHost(t, s.User, fmt.Sprint("127.0.0.1:", port), s.KeyFile, machine.home)
			h.ask = machine.ask
			u := newLogin(t, h)
			u.awaitFile("sshd.pid")
			if name == amongEnded {
				u.endRuns("job")
			}

			u.run("-n", "job", "-c", strings.Join([]string{
				`old=$(cat sshd.pid); kill $old; while kill -0 $old 2>/dev/null; do sleep 0.05; done; rm -f sshd.pid`, serve,
				`until [ -s sshd.pid ]; do sleep 0.05; done; sleep 600 & echo $! >child.pid`, detachedSleeper("daemon"), last,
			}, "\n")).gives(0, "outcome=started")
			u.awaitFile("daemon.pid")
			logIn := func(line string) *call {
				return startCall(t, "/", h.env, "", need.Program(t, "ssh"), "-F", "/dev/null", "-i", s.KeyFile, "-p", fmt.Sprint(port),
					"-o", "BatchMode=yes", "-o", "StrictHostKeyChecking=accept-new", "-o", "UserKnownHostsFile="+filepath.Join(scratch(t), "known_hosts"),
					s.User+"@127.0.0.1", "cd "+h.home+"; exec >/dev/null 2>&1; "+line)
			}
			logIn(detachedSleeper("of-closed-login")).exits(0)
			logIn(detachedSleeper("of-open-login") + "; echo $$ >login.pid; exec sleep 600")
			others := []string{"sshd", "login", "of-open-login", "of-closed-login"}
			for _, role := range others {
				u.awaitFile(role + ".pid")
			}
			u.living(append(others, "child", "daemon")...)

			stop := u.castoff("stop", "job", "--daemons").exits(0)
			u.living(others...)
			stop.says("spared", "sshd")
			u.castoff("rm", "job").exits(0)
			u.living(others...)
		})
	}
}

func TestReusedPidsOfTheSupervisorsHelpers(t *testing.T) {
	t.Parallel()
	onEachShell(t, nil, func(u *user) {
		u.ask("mkfifo end")
		r := u.run("--heartbeat", "10m", "-n", "job", "-c", "read -r line <end").gives(0, "state=running")
		// Start times count in hundredths of a second, and no real host wraps its pids that fast.
		roles := strings.Fields(u.ask(fmt.Sprintf(`sleep 0.05
			for p in $(pgrep -P %d | grep -vx %d); do
				kill -KILL $p
				while [ -e /proc/$p ]; do sleep 0.05; done
				until echo $((p - 1)) >/proc/sys/kernel/ns_last_pid || exit; setsid sleep 600 >/dev/null 2>&1 & [ $! = $p ]; do
					kill $!; sleep 0.05
				done
				echo $p >heir$p.pid; echo heir$p
			done`, u.supervisorOf(r), r.pid())))
		if len(roles) == 0 {
			u.Fatal("the supervisor has no helper")
		}
		supervisor := u.supervisorOf(r)
		u.ask("echo >end")
		u.json("wait", "job").gives(0, "state=succeeded")
		sandbox.Until(u, "the supervisor to end", func() bool { return u.ask(fmt.Sprintf("[ -e /proc/%d ] || echo gone", supervisor)) != "" })
		u.living(roles...)
	})
}
