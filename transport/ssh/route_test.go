package ssh_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/castoff-cli/castoff/internal/test/host/need"
	"github.com/castoff-cli/castoff/internal/test/host/relay"
	"github.com/castoff-cli/castoff/internal/test/host/sshd"
	"github.com/castoff-cli/castoff/internal/test/host/sshserver"
	"github.com/castoff-cli/castoff/internal/test/transporttest"
	"github.com/castoff-cli/castoff/transport"
	"github.com/castoff-cli/castoff/transport/ssh"
)

func behind(jump, address string) ssh.Target {
	target := at(address)
	target.Jump = jump
	return target
}

func TestHostsShareOneConnectionToABastion(t *testing.T) {
	t.Parallel()
	bastion, s := sshd.OpenSSH(t, sshd.Config{}), sshserver.New(t, sshserver.Config{Handler: echo})
	door := relay.New(t, bastion.Addr, nil)
	client := newClient(t, ssh.Options{Keys: []string{bastion.KeyFile, s.KeyFile}, KnownHosts: tempFile(t, ""), HostKeys: []string{s.Fingerprint}})
	target := func(int) ssh.Target { return behind(door.Addr, s.Addr) }
	together(t, client, 100, target)

	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = w.Write(body)
	}))
	defer web.Close()
	tunnel, err := client.Tunnel(bastion.User + "@" + door.Addr)
	check(t, err)
	text := strings.Repeat("envelope", 100_000)
	response, err := (&http.Client{Transport: &http.Transport{DialContext: tunnel, DisableKeepAlives: true}}).Post(web.URL, "text/plain", strings.NewReader(text))
	check(t, err)
	body, err := io.ReadAll(response.Body)
	check(t, errors.Join(err, response.Body.Close()))
	if string(body) != text || door.Connections() != 1 || s.Connections() != 100 {
		t.Fatalf("%d bytes back; %d connections to the bastion, %d to the hosts", len(body), door.Connections(), s.Connections())
	}

	socket, err := tunnel(bounded(t), "tcp", web.Listener.Addr().String())
	check(t, err)
	check(t, socket.SetReadDeadline(time.Now()))
	if _, err := socket.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("Read past its deadline: %v", err)
	}
	check(t, socket.Close())

	door.Cut()
	together(t, client, 20, target)
	if door.Connections() != 2 {
		t.Errorf("%d connections to the bastion after one cut; want 2", door.Connections())
	}
}

func TestSuiteThroughAChainFromConfig(t *testing.T) {
	t.Parallel()
	need.Root(t) // Without it, sshd cannot give out a terminal.
	outer, inner, s := sshd.OpenSSH(t, sshd.Config{}), sshserver.New(t, sshserver.Config{}), sshd.OpenSSH(t, sshd.Config{})
	config := tempFile(t, `
Host outer
  Port %d
  IdentityFile %s
Host inner
  Port %d
  IdentityFile %s
Host web
  Port %d
  IdentityFile %s
  ProxyJump outer,inner
Host *
  HostName 127.0.0.1
  StrictHostKeyChecking yes
  GlobalKnownHostsFile none
  UserKnownHostsFile %s %s %s
`, outer.Port, outer.KeyFile, inner.Port, inner.KeyFile, s.Port, s.KeyFile, outer.KnownHosts, inner.KnownHosts, s.KnownHosts)
	host := newHost(t, newClient(t, ssh.Options{ConfigFile: config}), ssh.Target{Host: "web"})
	if host.Address() != s.Host || host.Port() != s.Port || host.User() != s.User || inner.Connections() != 0 {
		t.Errorf("resolved %s@%s:%d", host.User(), host.Address(), host.Port())
	}
	transporttest.Run(t, host, transport.Unix)
	if logins := strings.Count(outer.Log(), "Accepted publickey"); logins != 1 || inner.Connections() != 1 {
		t.Errorf("%d and %d connections to the bastions; want one each", logins, inner.Connections())
	}
}

func TestBastionFailures(t *testing.T) {
	t.Parallel()
	bastion := sshd.OpenSSH(t, sshd.Config{})
	closed := sshd.OpenSSH(t, sshd.Config{Lines: []string{"AllowTcpForwarding no"}})
	nowhere := refusing(t)
	wantFailure(t, try(t, trusting(bastion.KeyFile), behind(bastion.Addr, nowhere)), "connect", temporary, "could not reach", "refused")
	wantFailure(t, try(t, trusting(closed.KeyFile), behind(closed.Addr, nowhere)), "bastion", temporary, "does not allow", "AllowTcpForwarding")
	wantFailure(t, try(t, trusting(closed.KeyFile), behind(bastion.Addr, nowhere)), "bastion", temporary, "login:", "was rejected")
	wantFailure(t, try(t, checking(bastion, ssh.Strict, closed.KnownHosts), behind(bastion.Addr, nowhere)), "bastion", permanent, "host key:")

	_, err := newClient(t, ssh.Options{ConfigFile: tempFile(t, "ProxyJump gate")}).Host(ssh.Target{Host: "web"})
	wantText(t, err, "gate is behind itself", "ProxyJump none")
}

func TestBastionHasItsOwnPassword(t *testing.T) {
	t.Parallel()
	bastion, s := sshserver.New(t, sshserver.Config{Password: "outer"}), sshserver.New(t, sshserver.Config{Password: "inner", Handler: echo})
	user := &typist{answers: []string{"outer", "inner"}}
	together(t, newClient(t, ssh.Options{KnownHosts: os.DevNull, HostKeyPolicy: ssh.AcceptNew, Prompt: user.prompt}), 5, func(int) ssh.Target { return behind(bastion.Addr, s.Addr) })
	user.want(t, "the bastion", "any other host")
}

func netcatCommand() string {
	return "ProxyCommand env SSH_TEST_ROLE=netcat " + shellquote.Join(os.Args[0]) + " %h %p"
}

func TestProxyCommand(t *testing.T) {
	t.Parallel()
	bastion, s := sshd.OpenSSH(t, sshd.Config{}), sshserver.New(t, sshserver.Config{Handler: echo})
	check(t, try(t, trusting(s.KeyFile), with(at(s.Addr), netcatCommand())))
	check(t, try(t, trusting(s.KeyFile), with(at(s.Addr), fmt.Sprintf("ProxyCommand %s -F none -i %s -o UserKnownHostsFile=%s -p %d -W '[%%h]:%%p' 127.0.0.1",
		need.Program(t, "ssh"), bastion.KeyFile, bastion.KnownHosts, bastion.Port))))
	wantFailure(t, try(t, trusting(s.KeyFile), with(at(refusing(t)), netcatCommand())), "connect", temporary, "the ProxyCommand said", "refused")
}

func TestNamesStayDataInAProxyCommand(t *testing.T) {
	t.Parallel()
	client := newClient(t, ssh.Options{ConfigFile: tempFile(t, `ProxyCommand relay "%%h" '%%r'`)})
	for _, name := range []string{"$(id)", "`id`", "a;b", "a'b", `a"b`, "a|b", "a>b", "a*", `a\b`, "~"} {
		for _, target := range []ssh.Target{{Host: name}, {Host: "web", User: name}} {
			_, err := client.Host(target)
			wantText(t, err, "cannot go into a command line")
		}
	}
	newHost(t, client, ssh.Target{Host: "fe80::1", User: "ops@example.test"})
	newHost(t, newClient(t, ssh.Options{ConfigFile: tempFile(t, "ProxyCommand relay %%h")}), ssh.Target{Host: "web", User: `CORP\a b`})
}

// stubbornProxy is a ProxyCommand that ignores signals, and has a child that does.
func stubbornProxy(t *testing.T) (line string, started, ended func() bool) {
	file := filepath.Join(t.TempDir(), "pids")
	script := tempFile(t, `trap '' HUP TERM PIPE; sleep 120 & echo "$$,$!" >"$1.new"; mv "$1.new" "$1"; wait`)
	pids := func() string {
		text, _ := os.ReadFile(file)
		return strings.TrimSpace(string(text))
	}
	alive := func() int {
		states, _ := exec.Command(need.Program(t, "ps"), "-o", "state=", "-p", pids()).Output()
		return strings.Count(string(states), "\n") - strings.Count(string(states), "Z")
	}
	return shellquote.Join("sh", script, file), func() bool { return pids() != "" && alive() == 2 }, func() bool { return alive() == 0 }
}

func TestProxyCommandNeverOutlivesItsUse(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*ssh.Client, context.CancelFunc){
		"cancel":       func(_ *ssh.Client, cancel context.CancelFunc) { cancel() },
		"Client.Close": func(client *ssh.Client, _ context.CancelFunc) { _ = client.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			line, started, ended := stubbornProxy(t)
			client := newClient(t, ssh.Options{KnownHosts: os.DevNull, ConnectTimeout: 2 * patience})
			host := newHost(t, client, with(ssh.Target{Host: "unused"}, "ProxyCommand "+line))
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			result := make(chan error, 1)
			go func() { result <- hello(ctx, host) }()
			eventually(t, "the proxy runs", started)
			end(client, cancel)
			eventually(t, "the proxy is gone", ended)
			if <-result == nil {
				t.Error("the dial succeeded")
			}
		})
	}
	t.Run("SIGKILL", func(t *testing.T) {
		line, started, ended := stubbornProxy(t)
		client := self("hold", line)
		check(t, client.Start())
		defer func() { _, _ = client.Process.Kill(), client.Wait() }()
		eventually(t, "the proxy runs", started)
		check(t, client.Process.Kill())
		eventually(t, "the proxy is gone", ended)
	})
}
