//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/castoff-cli/castoff/internal/test/host/sshd"
	"github.com/castoff-cli/castoff/internal/test/host/sshserver"
	"github.com/castoff-cli/castoff/internal/test/host/windows/wsman"
)

const launchTrue = "run --json -n job -c true"

// passwordFleet starts simulated SSH hosts, h1 and up, to which the client has no key.
func (c *client) passwordFleet(n int, check func(host int, password string) bool) {
	for host := 1; host <= n; host++ {
		server := sshserver.New(c.t, sshserver.Config{Handler: simulator(confirmLaunch), Configure: func(config *ssh.ServerConfig) {
			config.PasswordCallback = func(_ ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
				if !check(host, string(password)) {
					return nil, errors.New("wrong")
				}
				return nil, nil
			}
		}})
		c.configure(configEntry(fmt.Sprint("h", host), server.Port, "none", server.KnownHosts))
	}
}

// wantStopped requires that three of 30 hosts rejected a password, and the others say why they got none.
func (k *call) wantStopped(tries int) {
	k.t.Helper()
	spared := 0
	for _, r := range k.results(30) {
		if strings.Contains(r.Error, "could lock the account") && strings.Contains(r.Hint, "--wait-for-host") && r.Outcome == "not_started" {
			spared++
		}
	}
	if tries != 3 || spared != 27 {
		k.t.Errorf("%d tries, and %d hosts spared: %s", tries, spared, k)
	}
}

func TestWrongSSHPasswordIsNotSprayed(t *testing.T) {
	c := newClient(t)
	var tries atomic.Int64
	c.passwordFleet(30, func(int, string) bool { tries.Add(1); return false })
	c.env = []string{"CASTOFF_PASSWORD=wrong"}
	k := c.exits(125, launchTrue+" -H h[1:30]")
	k.wantStopped(int(tries.Load()))
}

// After the first three, no login is answered until all are under way at once.
func TestRightPasswordRunsAtFullPace(t *testing.T) {
	c := newClient(t)
	var tries atomic.Int64
	c.passwordFleet(30, func(_ int, password string) bool {
		return password == "right" && (tries.Add(1) <= 3 || eventually(func() bool { return tries.Load() == 30 }))
	})
	c.env = []string{"CASTOFF_PASSWORD=right"}
	c.exits(0, launchTrue+" -H h[1:30]")
}

func TestBootingHostsGetTheirPasswordLate(t *testing.T) {
	c := newClient(t)
	var tries [31]atomic.Int64
	c.passwordFleet(30, func(host int, _ string) bool { return tries[host].Add(1) > 1 })
	c.env = []string{"CASTOFF_PASSWORD=right"}
	c.exits(0, launchTrue+" -H h[1:30] --wait-for-host 2m")
}

// windowsFleet starts 30 WinRM services, and returns their inventory.
func (c *client) windowsFleet(options wsman.Options) (path string, sum func(func(*wsman.Server) int) int) {
	var servers []*wsman.Server
	var list strings.Builder
	for range 30 {
		servers = append(servers, wsman.New(c.t, wsman.Sh, options))
		fmt.Fprintf(&list, "winrm://%s\n", servers[len(servers)-1].Address)
	}
	path = filepath.Join(c.home, "windows.txt")
	writeFile(c.t, path, list.String())
	return path, func(count func(*wsman.Server) int) (n int) {
		for _, server := range servers {
			n += count(server)
		}
		return n
	}
}

func TestWrongWinRMPasswordIsNotSprayed(t *testing.T) {
	for _, login := range []string{"--winrm-auth ntlm", "--winrm-auth basic --allow-unencrypted"} {
		c := newClient(t)
		hosts, sum := c.windowsFleet(wsman.Options{Basic: true, AllowUnencrypted: true})
		c.env = []string{"CASTOFF_PASSWORD=wrong"}
		k := c.exits(125, launchTrue+" -u tester "+login+" -i", hosts)
		k.wantStopped(sum((*wsman.Server).Rejections))
	}
}

func TestWaitingSlowsADomainPasswordAcrossTheFleet(t *testing.T) {
	c := newClient(t)
	hosts, sum := c.windowsFleet(wsman.Options{})
	c.env = []string{"CASTOFF_PASSWORD=wrong"}
	k := c.exits(125, launchTrue+` -u CORP\tester --wait-for-host 2s -i`, hosts)
	k.expect(&k.stdout, "held back", "8 times in 10 minutes")
	if tries := sum((*wsman.Server).Rejections); tries < 1 || tries > 8 {
		t.Errorf("%d tries: %s", tries, k)
	}
}

func TestRightWinRMPasswordReachesEveryHost(t *testing.T) {
	c := newClient(t)
	var created atomic.Int64
	// No shell opens until every host has been logged in to.
	hosts, _ := c.windowsFleet(wsman.Options{Password: "right", Intercept: func(ctx context.Context, _ string, _ func() string) string {
		created.Add(1)
		<-ctx.Done()
		return ""
	}})
	c.env = []string{"CASTOFF_PASSWORD=right"}
	k := c.command(launchTrue+" -u tester --connect-timeout 5m -i", hosts).start()
	reached := eventually(func() bool { return created.Load() == 30 })
	_, _ = k.Process.Kill(), k.wait()
	if !reached {
		t.Errorf("%d hosts were logged in to: %s", created.Load(), k)
	}
}

func TestSSHConfigIsHonouredOrNamedOnce(t *testing.T) {
	c := newClient(t)
	c.configure("VerifyHostKeyDNS yes\nMatch user u0\n RefuseConnection \"ask the owner\"\n")
	server := c.simulate(confirmLaunch)
	k := c.exits(125, launchTrue+" -q -i", c.simulatedHosts(10))
	if k.expect(&k.stderr, "u0@sim", `config:3: RefuseConnection: "ask the owner"`); server.Connections() != 0 {
		t.Errorf("%d connections: %s", server.Connections(), k)
	}
	if strings.Count(k.stderr.String(), "warning: ") != 1 {
		t.Errorf("want one warning: %s", k)
	}
	k.expect(&k.stderr, ".ssh/config:1: VerifyHostKeyDNS is not supported")
}

func TestARemoteCommandsAccountMustBeSettled(t *testing.T) {
	t.Parallel()
	c, server := newClient(t), sshserver.New(t, sshserver.Config{})
	c.configure(configEntry("a", server.Port, server.KeyFile, server.KnownHosts) + "\nRemoteCommand sudo -iu app\n")
	k := c.exits(125, "run -H a -n job -c true")
	k.expect(&k.stderr, "RemoteCommand", "--as app", "--sudo=false")
	if c.exits(0, "hosts -H a --as app"); server.Connections() != 0 {
		t.Errorf("%d connections", server.Connections())
	}
	c.exits(0, "status -H a --sudo=false")
}

func TestInventoryKeyThatIsMissingDoesNotBlock(t *testing.T) {
	c := newClient(t)
	c.simulate(confirmLaunch)
	inventory := filepath.Join(c.home, "hosts.ini")
	writeFile(t, inventory, "[web]\nsim ansible_ssh_private_key_file=~/absent.pem\n")
	c.exits(0, "hosts -i", inventory)
	k := c.exits(0, launchTrue+" -i", inventory)
	k.expect(&k.stderr, "hosts.ini:2: read the key", "absent.pem")
}

func TestLateKeyUnderDefaultPenalties(t *testing.T) {
	s := sshd.OpenSSH(t, sshd.Config{Current: true})
	key, err := os.ReadFile(s.AuthorizedKeys)
	if err != nil {
		t.Fatal(err)
	}
	writeFile(t, s.AuthorizedKeys, "")
	c := newClient(t)
	c.configure(configEntry("new", s.Port, s.KeyFile, s.KnownHosts))
	k := c.command("status -H new --wait-for-host 2m").start()
	if !eventually(func() bool { return strings.Count(s.Log(), "by authenticating user") >= 4 }) {
		t.Fatalf("%s\nsshd logged:\n%s", k, s.Log())
	}
	writeFile(t, s.AuthorizedKeys, string(key))
	if k.exits(0); strings.Contains(s.Log(), "penalty") {
		t.Errorf("sshd logged:\n%s", s.Log())
	}
}
