//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/castoff-cli/castoff/internal/test/host/need"
	"github.com/castoff-cli/castoff/internal/test/host/sshd"
	"github.com/castoff-cli/castoff/internal/test/host/windows"
	"github.com/castoff-cli/castoff/internal/test/host/windows/kdc"
	"github.com/castoff-cli/castoff/internal/test/host/windows/wsman"
)

// watchLeftovers gives the client a folder for temporary files. The function lists
// what is in it, and the processes that name it, as ssh and its guard do.
func (c *client) watchLeftovers() (dir string, leftovers func() []string) {
	dir, err := os.MkdirTemp("", "t") // A socket's name must be short.
	if err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(func() { _ = os.RemoveAll(dir) })
	c.env = append(c.env, "TMPDIR="+dir)
	return dir, func() []string {
		found, _ := filepath.Glob(filepath.Join(dir, "*"))
		processes, err := exec.Command(need.Program(c.t, "ps"), "-A", "-ww", "-o", "args=").Output()
		if err != nil {
			c.t.Fatal(err)
		}
		for line := range strings.Lines(string(processes)) {
			if strings.Contains(line, dir+"/") {
				found = append(found, line)
			}
		}
		return found
	}
}

func TestKerberosLoginNeedsOpenSSH(t *testing.T) {
	t.Parallel()
	c, realm := newClient(t), kdc.New(t)
	server := sshd.OpenSSH(t, sshd.Config{
		ServerEnv: realm.Env, Lines: []string{"GSSAPIAuthentication yes", "GSSAPIStrictAcceptorCheck no", "PubkeyAuthentication no"},
	})
	realm.AllowSSH(t, server.User)
	c.configure(configEntry("a", server.Port, "none", server.KnownHosts) + " GSSAPIAuthentication yes\n GSSAPIServerIdentity " + kdc.Host)
	c.env = []string{"KRB5_CONFIG=" + realm.Config, "KRB5CCNAME=" + realm.Kinit(t)}
	k := c.exits(125, "status -H a")
	k.expect(&k.stderr, "add --openssh")
	c.exits(7, "run -H a --openssh --wait -n job -c", "exit 7")
	if !strings.Contains(server.Log(), "Accepted gssapi-with-mic") {
		t.Error(server.Log())
	}
}

func TestOpenSSHLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	c.openSSH("gate")
	c.homes["a"] = c.openSSH("a").Home
	defer c.release()
	c.configure(refusingEntry("closed") + "Host asks\n UserKnownHostsFile /dev/null\n" + configEntry("asks", c.openSSH("b").Port, "none", "none"))
	_, leftovers := c.watchLeftovers()
	wantNothing := func(after string) {
		t.Helper()
		if found := leftovers(); found != nil {
			t.Fatalf("after %s: %q", after, found)
		}
	}
	const login = " --openssh --jump gate -H a"
	c.exits(0, "run -n job"+login+" -c", "echo started; "+untilReleased)
	wantNothing("success")
	c.exits(125, "status"+login+",closed")
	wantNothing("failure")

	for _, state := range [][2]string{{"logs -f job" + login, "started"}, {"status --openssh -H asks", "fingerprint"}} {
		for _, kill := range []bool{false, true} {
			k := c.onTerminal(state[0])
			if k.await(&k.stdout, state[1]); len(leftovers()) < 3 {
				t.Fatalf("the test sees only %q", leftovers())
			}
			if kill {
				k.interrupt(syscall.SIGKILL)
				eventually(func() bool { return leftovers() == nil })
			} else {
				k.press("\x03")
				k.exits(130)
				k.expectRestored()
			}
			wantNothing(k.String())
		}
	}
}

func TestWhichCommandsUseAControlSocket(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	dir, _ := c.watchLeftovers()
	server := sshd.OpenSSH(t, sshd.Config{Lines: []string{"MaxSessions 3"}})
	c.configure(configEntry("a", server.Port, server.KeyFile, server.KnownHosts) + " ControlMaster auto\n ControlPersist 120\n ControlPath " + dir + "/%C\n")
	ssh := func(args ...string) *exec.Cmd {
		return exec.Command("ssh", append([]string{"-F", filepath.Join(c.home, ".ssh", "config")}, args...)...)
	}
	defer func() { _ = ssh("-O", "exit", "a").Run() }()
	wantLogins := func(n int, line string) {
		t.Helper()
		before := strings.Count(server.Log(), "Accepted ")
		if k := c.exits(0, line); strings.Count(server.Log(), "Accepted ")-before != n {
			t.Errorf("want %d logins: %s\n%s", n, k, server.Log())
		}
	}
	wantLogins(1, "status -H a --openssh")
	wantLogins(0, "status -H a")
	wantLogins(2, "check -H a")
	wantLogins(2, "check -H a --openssh")

	for range 3 {
		busy := ssh("a", "echo; cat")
		input, _ := busy.StdinPipe()
		output, _ := busy.StdoutPipe()
		if err := busy.Start(); err != nil {
			t.Fatal(err)
		}
		defer func() { _, _ = input.Close(), busy.Wait() }()
		_, _ = output.Read(make([]byte, 1))
	}
	wantLogins(1, "run -H a -n job --wait -c true")
}

func TestOpenSSHReachesWindows(t *testing.T) {
	t.Parallel()
	c, login := newClient(t), windows.Open(t, windows.Options{})
	c.configure(configEntry("win", login.Port, login.KeyFile, login.KnownHosts) + " User " + login.User + "\n")
	gate := c.openSSH("gate")
	c.exits(7, "run --openssh -H win -n job --wait -c", "exit 7")
	c.env = []string{"CASTOFF_PASSWORD=" + login.Password}
	k := c.exits(0, fmt.Sprintf("status --openssh --jump gate -H winrm://%s@127.0.0.1:%d", login.User, login.WinRM(t, wsman.Options{}).Port))
	if k.expect(&k.stdout, "job"); !strings.Contains(gate.Log(), "Accepted ") {
		t.Error(gate.Log())
	}
}
