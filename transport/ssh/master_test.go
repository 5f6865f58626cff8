package ssh_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/test/host/need"
	"github.com/castoff-cli/castoff/internal/test/host/relay"
	"github.com/castoff-cli/castoff/internal/test/host/sshd"
	"github.com/castoff-cli/castoff/transport"
	"github.com/castoff-cli/castoff/transport/ssh"
)

// shortDir leaves room for a socket's name.
func shortDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "s")
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	return dir
}

// sharing is an ssh_config for the host "web" at address, with a control socket and no key.
func sharing(t *testing.T, s *sshd.Server, address, lines string) (config, socket string) {
	socket = filepath.Join(shortDir(t), "socket")
	return tempFile(t, "Host web\n HostName %s\n Port %d\n ControlPath %s\n%s\nHost *\n User %s\n UserKnownHostsFile %s\n StrictHostKeyChecking accept-new",
		s.Host, at(address).Port, socket, lines, s.User, tempFile(t, "")), socket
}

func masterLives(socket string) bool {
	return exec.Command("ssh", "-F", "none", "-S", socket, "-O", "check", "web").Run() == nil
}

// startMaster is the user's own ssh.
func startMaster(t *testing.T, program string, s *sshd.Server, config, socket string) *exec.Cmd {
	master := exec.Command(program, "-F", config, "-MN", "-i", s.KeyFile, "web")
	check(t, master.Start())
	t.Cleanup(func() { _, _ = master.Process.Kill(), master.Wait() })
	eventually(t, "the master listens", func() bool { return masterLives(socket) })
	return master
}

func logins(s *sshd.Server) int { return strings.Count(s.Log(), "Accepted ") }

func TestAControlSocketStandsInOnlyForTheSameLogin(t *testing.T) {
	t.Parallel()
	s := sshd.OpenSSH(t, sshd.Config{})
	other := relay.New(t, s.Addr, nil)
	config, socket := sharing(t, s, s.Addr, "")
	master := startMaster(t, need.Program(t, "ssh"), s, config, socket)
	plain, web := ssh.Options{ConfigFile: config}, ssh.Target{Host: "web"}
	check(t, try(t, plain, web))
	check(t, try(t, plain, ssh.Target{Host: "web", User: s.User, Port: s.Port}))
	check(t, try(t, ssh.Options{ConfigFile: config, OpenSSH: true}, web))

	for _, target := range []ssh.Target{
		{Host: "web", User: "nobody"}, {Host: "web", Port: at(other.Addr).Port}, {Host: "web", Jump: s.Addr}, with(web, "User nobody"),
	} {
		wantText(t, try(t, plain, target), "nothing to log in with")
	}
	for _, options := range []ssh.Options{
		{HostKeys: []string{fingerprint(t, s.HostKeys["ed25519"])}}, {KnownHosts: s.KnownHosts}, {HostKeyPolicy: ssh.Strict}, {Unshared: true},
	} {
		options.ConfigFile = config
		wantText(t, try(t, options, web), "nothing to log in with")
	}
	if logins(s) != 1 {
		t.Fatal(s.Log())
	}

	_, _ = master.Process.Kill(), master.Wait() // leaves its socket
	plain.Keys = []string{s.KeyFile}
	check(t, try(t, plain, web))
}

func TestABastionThatIsOpenOnlyThroughItsSocket(t *testing.T) {
	t.Parallel()
	for _, program := range []string{need.Program(t, "ssh"), filepath.Join(need.CurrentOpenSSH(t), "ssh")} {
		gate, inner := sshd.OpenSSH(t, sshd.Config{}), sshd.OpenSSH(t, sshd.Config{})
		config, socket := sharing(t, gate, gate.Addr, "")
		startMaster(t, program, gate, config, socket)
		client := newClient(t, ssh.Options{ConfigFile: config, Keys: []string{inner.KeyFile}})
		together(t, client, 4, func(int) ssh.Target { return behind("web", inner.Addr) })
		wantTunnel(t, client, "web", inner.Addr)

		closed := relay.New(t, inner.Addr, nil)
		closed.Close()
		wantFailure(t, hello(bounded(t), newHost(t, client, behind("web", closed.Addr))), "connect", temporary, "web could not reach")
		check(t, client.Close())
		check(t, try(t, ssh.Options{ConfigFile: config}, ssh.Target{Host: "web"})) // The refusal has not ended the master.
		if logins(gate) != 1 {
			t.Error(gate.Log())
		}
	}
}

func wantTunnel(t *testing.T, client *ssh.Client, jump, sshd string) {
	t.Helper()
	dial, err := client.Tunnel(jump)
	check(t, err)
	tunnel, err := dial(bounded(t), "tcp", sshd)
	check(t, err)
	banner, err := io.ReadAll(io.LimitReader(tunnel, 4))
	if check(t, errors.Join(err, tunnel.Close())); string(banner) != "SSH-" {
		t.Errorf("read %q", banner)
	}
}

func TestAMasterThatIsFullOrCutOffIsPassedOver(t *testing.T) {
	t.Parallel()
	for name, lines := range map[string][]string{"full": {"MaxSessions 1"}, "cut off": nil} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := sshd.OpenSSH(t, sshd.Config{Lines: lines})
			link := relay.New(t, s.Addr, nil)
			config, socket := sharing(t, s, link.Addr, "")
			startMaster(t, need.Program(t, "ssh"), s, config, socket)
			client := newClient(t, ssh.Options{ConfigFile: config, Keys: []string{s.KeyFile}})
			host := newHost(t, client, ssh.Target{Host: "web"})
			if lines == nil {
				link.Links()[0].Stall()
				check(t, hello(bounded(t), newHost(t, client, behind("web", s.Addr))))
			} else {
				occupy(t, host)
			}
			if err := hello(bounded(t), host); !errors.Is(err, transport.ErrStale) || errors.Is(err, transport.ErrNotSent) != (lines != nil) {
				t.Errorf("got %v", err)
			}
			if check(t, hello(bounded(t), host)); !masterLives(socket) {
				t.Error("the master has gone")
			}
		})
	}
}

// occupy runs a command that lasts as long as its session, and gives its outcome.
func occupy(t *testing.T, host *ssh.Host) <-chan error {
	conn, err := host.Dial(bounded(t))
	check(t, err)
	input, feed := io.Pipe()
	t.Cleanup(func() { _ = feed.Close() })
	started, result := filepath.Join(t.TempDir(), "started"), make(chan error, 1)
	go func() {
		_, err := conn.Exec(t.Context(), transport.Command{Line: fmt.Sprintf("touch '%s'; cat", started), Stdin: input})
		result <- err
	}()
	eventually(t, "the command runs", func() bool { _, err := os.Stat(started); return err == nil })
	return result
}

func TestAMasterThatDiesIsALostConnection(t *testing.T) {
	t.Parallel()
	s := sshd.OpenSSH(t, sshd.Config{})
	config, socket := sharing(t, s, s.Addr, "")
	master := startMaster(t, need.Program(t, "ssh"), s, config, socket)
	result := occupy(t, newHost(t, newClient(t, ssh.Options{ConfigFile: config}), ssh.Target{Host: "web"}))
	check(t, master.Process.Kill())
	if err := <-result; !errors.Is(err, transport.ErrLost) || errors.Is(err, transport.ErrNotSent) {
		t.Errorf("got %v", err)
	}
}
