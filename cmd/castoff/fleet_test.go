//go:build unix

package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/castoff-cli/castoff/internal/test/host/need"
	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
	"github.com/castoff-cli/castoff/internal/test/host/sshd"
	"github.com/castoff-cli/castoff/internal/test/host/sshserver"
	"github.com/castoff-cli/castoff/internal/test/host/windows"
	"github.com/castoff-cli/castoff/internal/test/host/windows/wsman"
)

func (c *client) openSSH(name string) *sshd.Server {
	server := sshd.OpenSSH(c.t, sshd.Config{})
	c.configure(configEntry(name, server.Port, server.KeyFile, server.KnownHosts))
	return server
}

// silentHost accepts connections and says nothing. hangUp ends those that it has.
func (c *client) silentHost(name string) (hangUp func()) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(func() { _ = listener.Close() })
	c.configure(fmt.Sprintf("Host %s\n HostName 127.0.0.1\n Port %d\n", name, listener.Addr().(*net.TCPAddr).Port))
	return func() {
		if conn, err := listener.Accept(); err == nil {
			_ = conn.Close()
		}
	}
}

// separateProcessTables starts each sshd of the test in its own pid namespace.
// Otherwise every stop reads all the hosts' processes.
func separateProcessTables(t *testing.T) {
	sandbox.Require(t)
	program, bin := need.Program(t, "sshd"), t.TempDir()
	script := fmt.Sprintf("#!/bin/sh\nexec %s --pid --fork --mount-proc --kill-child %s \"$@\"\n", need.Program(t, "unshare"), program)
	if err := os.WriteFile(filepath.Join(bin, "sshd"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
}

func TestHundredOpenSSHHosts(t *testing.T) {
	const hosts = 100
	separateProcessTables(t)
	c := newClient(t)
	for i := range hosts {
		name := fmt.Sprintf("web%03d", i)
		c.homes[name] = c.openSSH(name).Home
	}
	bastion := c.openSSH("bastion")
	c.configure(refusingEntry("refusing"))
	hangUp := c.silentHost("silent")

	for _, route := range []string{"", "--jump bastion"} {
		// The silent host hangs up only when all the others have been reported.
		// They therefore did not wait for it, however slow this machine is.
		each := func(verb, state string, args ...string) {
			t.Helper()
			began := time.Now()
			k := c.command(verb+" --json --connect-timeout 5m -H silent,web[000:049],refusing,web[050:099] "+route, args...).start()
			if !eventually(func() bool { return strings.Count(k.stdout.String(), "\n") > hosts }) {
				t.Fatalf("results are missing: %s", k)
			}
			t.Logf("%s %s took %v", verb, route, time.Since(began))
			hangUp()
			for host, r := range k.exits(125).results(hosts + 2) {
				if up := c.homes[host] != ""; up != (r.Error == "") || up && r.State != state ||
					!up && verb == "run" && r.Outcome != "not_started" {
					t.Fatalf("%s %s: %+v", verb, route, r)
				}
			}
		}
		each("run", "running", "-n", "job", "-c", `echo ran >>"$HOME/runs"; exec sleep 900`)
		each("status", "running", "job")
		each("stop", "stopped", "job")
		each("wait", "stopped", "job")
	}
	for host, home := range c.homes {
		if runs, _ := os.ReadFile(filepath.Join(home, "runs")); string(runs) != "ran\nran\n" {
			t.Errorf("%s ran %q", host, runs)
		}
	}
	if logins := strings.Count(bastion.Log(), "Accepted publickey"); logins != 4 {
		t.Errorf("four commands logged in to the bastion %d times", logins)
	}
}

func TestUnixAndWinRMHostsShareABastion(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	service := windows.Open(t, windows.Options{}).WinRM(t, wsman.Options{})
	c.host("unix", sshserver.Config{})
	bastion := c.openSSH("bastion")
	c.env = []string{"CASTOFF_PASSWORD=" + service.Password}
	k := c.exits(0, "run --json -v --connect-timeout 3m --start-timeout 3m --jump bastion -H unix -H winrm://"+service.User+"@"+service.Address+" --wait -n job -c", "echo hello")
	for _, r := range k.results(2) {
		if r.State != "succeeded" {
			t.Errorf("%+v", r)
		}
	}
	if strings.Contains(k.String(), service.Password) || strings.Count(bastion.Log(), "Accepted publickey") != 1 {
		t.Errorf("the password was shown, or the bastion not shared: %s\n%s", k, bastion.Log())
	}

	// The control: the WinRM host is not reached without its bastion.
	c.configure(refusingEntry("down"))
	c.exits(125, "status --jump down -H winrm://"+service.User+"@"+service.Address)
}

func TestWinRMClientCertificate(t *testing.T) {
	t.Parallel()
	service := windows.Open(t, windows.Options{}).WinRM(t, wsman.Options{HTTPS: true, Certificate: true})
	status := "status --connect-timeout 3m -H winrms://" + service.Address + " --client-cert " + service.ClientCert + " --key " + service.ClientKey
	c := newClient(t)
	k := c.exits(0, status+" --ca-cert "+service.CACert)
	k.expect(&k.stderr, "no jobs")
	k = c.exits(125, status)
	k.expect(&k.stderr, "--ca-cert")
}

func TestWaitingForMoreHostsThanOpenFiles(t *testing.T) {
	t.Parallel()
	const hosts = 80
	c := newClient(t)
	c.wrapper = `ulimit -n 64 && exec "$@"`
	var launched sync.Map
	var count atomic.Int64
	allLaunched := make(chan struct{})
	c.simulate(func(ctx context.Context, s *simulated) {
		s.say("hello 1 unix")
		if s.verb == "launch" {
			s.report()
			s.say("outcome started "+s.run, "done")
			if _, again := launched.LoadOrStore(s.User, true); !again && count.Add(1) == hosts {
				close(allLaunched)
			}
			return
		}
		// No job ends before the last is launched, so a launch that waited for a wait would hang.
		if s.verb != "inspect" {
			s.report()
			select {
			case <-allLaunched:
			case <-ctx.Done():
			}
		}
		if count.Load() < hosts {
			s.report()
		} else {
			s.report("record exit 0 1700000001 200")
		}
		s.say("done")
	})
	inventory := c.simulatedHosts(hosts)
	for _, line := range []string{"run --wait -n job -c true", "wait job", "logs -f job", "run --follow -n job -c true"} {
		for _, r := range c.exits(0, line+" --json -i", inventory).results(hosts) {
			if r.State != "succeeded" {
				t.Fatalf("%s: %+v", line, r)
			}
		}
	}
}

func TestWaitSeesEveryHostWhileOthersRunOn(t *testing.T) {
	t.Parallel()
	const hosts = 70
	c := newClient(t)
	c.wrapper = `ulimit -n 64 && exec "$@"`
	var calls atomic.Int64
	last := fmt.Sprint("u", hosts-1)
	c.simulate(func(ctx context.Context, s *simulated) {
		s.say("hello 1 unix")
		switch {
		case s.User == last && calls.Add(1) > 1:
			s.report("record exit 3 1700000001 200")
		case s.verb == "wait":
			s.report()
			<-ctx.Done()
		default:
			s.report()
		}
		s.say("done")
	})
	k := c.command("wait job -i", c.simulatedHosts(hosts)).start()
	k.await(&k.stdout, last+"@sim: job failed with exit code 3")
	if err := k.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	k.exits(130).expect(&k.stderr, "70 hosts: 69 running, 1 failed")
}

func TestARolloutOverOpenSSHStopsAtItsFirstFailedBatch(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	for i := range 6 {
		name := fmt.Sprint("web", i)
		c.homes[name] = c.openSSH(name).Home
	}
	results := c.exits(1, "run -H web[0:5] --json --batch 2 --wait -n up -c", `touch "$HOME/ran"; [ "$CASTOFF_HOST" != web3 ]`).results(6)
	for host, want := range map[string]string{"web0": "succeeded", "web1": "succeeded", "web3": "failed", "web4": "", "web5": ""} {
		_, err := os.Stat(filepath.Join(c.homes[host], "ran"))
		if r := results[host]; r.State != want || (err == nil) != (want != "") || (r.Outcome == "not_started") != (want == "") {
			t.Errorf("%+v; its file: %v", r, err)
		}
	}
}
