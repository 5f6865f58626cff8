//go:build unix

package main

import (
	"context"
	"encoding/pem"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/crypto/ssh"
	"golang.org/x/term"

	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
	"github.com/castoff-cli/castoff/internal/test/host/sshserver"
)

// A terminal is a call on a pseudo-terminal. All that it shows is in stdout.
type terminal struct {
	*call
	keyboard, device *os.File
	before           *term.State
}

func (c *client) onTerminal(line string, args ...string) *terminal {
	keyboard, device, err := pty.Open()
	if err == nil {
		err = pty.Setsize(keyboard, &pty.Winsize{Rows: 24, Cols: 100})
	}
	if err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(func() { _, _ = device.Close(), keyboard.Close() })
	k := &terminal{call: c.command(line, args...), keyboard: keyboard, device: device}
	k.before = k.mode()
	k.Stdin, k.Stdout, k.Stderr = device, device, device
	k.SysProcAttr.Setctty = true
	k.start()
	go func() { _, _ = io.Copy(&k.stdout, keyboard) }()
	return k
}

func (k *terminal) mode() *term.State {
	state, err := term.GetState(int(k.keyboard.Fd()))
	if err != nil {
		k.t.Fatal(err)
	}
	return state
}

func (k *terminal) press(keys string) {
	if _, err := k.keyboard.WriteString(keys); err != nil {
		k.t.Fatal(err)
	}
}

func (k *terminal) expectRestored() {
	k.t.Helper()
	if !reflect.DeepEqual(k.mode(), k.before) {
		k.t.Errorf("the terminal's mode was left changed: %s", k)
	}
}

func TestPasswordPrompt(t *testing.T) {
	t.Parallel()
	const password = "open sesame"
	c := newClient(t)
	for _, name := range []string{"a", "b", "c"} {
		server := sshserver.New(t, sshserver.Config{Password: password})
		c.configure(strings.Replace(configEntry(name, server.Port, "", server.KnownHosts), ` IdentityFile ""`, "", 1))
	}
	const line, prompt = "status -v -H a,b,c", "assword for"

	k := c.onTerminal(line)
	k.await(&k.stdout, prompt)
	k.press(password + "\r")
	k.exits(0).await(&k.stdout, "no jobs")
	k.expectRestored()
	if shown := k.stdout.String(); strings.Count(shown, prompt) != 1 || strings.Contains(shown, "sesame") {
		t.Errorf("want one question, and no echo: %s", k)
	}

	k = c.onTerminal(line)
	k.await(&k.stdout, prompt)
	k.press("op\x03")
	k.exits(130)
	k.expectRestored()

	k = c.onTerminal(line)
	if code := k.await(&k.stdout, prompt).interrupt(syscall.SIGTERM); code != 130 {
		t.Errorf("exit code %d", code)
	}
	k.expectRestored()

	plain := c.exits(125, line)
	plain.expect(&plain.stderr, "CASTOFF_PASSWORD")

	// A provisioner's command has a controlling terminal, but none of its streams is one.
	c.wrapper = `"$@" </dev/null >out 2>&1; code=$?; echo finished; exit $code`
	k = c.onTerminal(line)
	if k.await(&k.stdout, "finished").exits(125); strings.Contains(k.stdout.String(), prompt) {
		t.Errorf("it asked: %s", k)
	}

	// Terraform and Packer give all three streams a terminal, with the echo off.
	c.wrapper = `stty -echo; "$@"; code=$?; echo finished; exit $code`
	k = c.onTerminal(line)
	if k.await(&k.stdout, "finished").exits(125); strings.Contains(k.stdout.String(), prompt) || strings.Contains(k.stdout.String(), "\x1b") {
		t.Errorf("it asked, or drew on the terminal: %s", k)
	}

	c.wrapper, c.env = "", []string{"CASTOFF_PASSWORD=" + password}
	if plain = c.exits(0, line); strings.Contains(plain.String(), "sesame") {
		t.Errorf("-v shows the password: %s", plain)
	}
}

func TestQuestionAboutNewHosts(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	c.env = []string{"CASTOFF_PASSWORD=sesame"}
	a, b := sshserver.New(t, sshserver.Config{Password: "sesame"}), sshserver.New(t, sshserver.Config{Password: "sesame"})
	line := "status -F none -H " + a.Addr + "," + b.Addr + " --known-hosts"
	known, other := filepath.Join(c.home, "known"), filepath.Join(c.home, "other")
	plain := c.exits(125, line, known)
	plain.expect(&plain.stderr, a.Fingerprint, b.Fingerprint, "--host-key-policy accept-new")
	if a.Commands()+b.Commands() != 0 {
		t.Errorf("a command ran: %s", plain)
	}
	c.exits(0, line, other, "--host-key-policy", "accept-new")

	k := c.onTerminal(line, known)
	k.await(&k.stdout, "Trust it?")
	k.press("all\r")
	k.exits(0).await(&k.stdout, "no jobs")
	k.expectRestored()
	if shown := k.stdout.String(); strings.Count(shown, "\nssh-ed25519 SHA256:") != 1 || !strings.Contains(shown, "): all") {
		t.Errorf("want one question, and its answer shown: %s", k)
	}
	c.exits(0, line, known)
}

func TestAPassphraseGetsThreeTries(t *testing.T) {
	t.Parallel()
	c, server := newClient(t), sshserver.New(t, sshserver.Config{})
	plain, err := os.ReadFile(server.KeyFile)
	if err != nil {
		t.Fatal(err)
	}
	key, err := ssh.ParseRawPrivateKey(plain)
	if err != nil {
		t.Fatal(err)
	}
	locked, err := ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte("sesame"))
	if err == nil {
		err = os.WriteFile(server.KeyFile, pem.EncodeToMemory(locked), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	c.configure(configEntry("a", server.Port, server.KeyFile, server.KnownHosts))

	k := c.onTerminal("status -H a")
	for i, answer := range []string{"typo", "another", "sesame"} {
		sandbox.Until(t, "the next question", func() bool { return strings.Count(k.stdout.String(), "Passphrase for") > i })
		k.press(answer + "\r")
	}
	k.exits(0).await(&k.stdout, "no jobs")
}

func TestProgressBarAndFoldedSummary(t *testing.T) {
	t.Parallel()
	for _, colour := range []bool{true, false} {
		c := newClient(t)
		release := make(chan struct{})
		c.simulate(func(ctx context.Context, s *simulated) {
			if s.User == "u3" {
				select {
				case <-release:
				case <-ctx.Done():
				}
			}
			confirmLaunch(ctx, s)
		})
		if !colour {
			c.env = []string{"NO_COLOR=1"}
		}
		k := c.onTerminal("run -n job -c true -i", c.simulatedHosts(4))
		k.await(&k.stdout, "\r[##################......] 3/4 hosts done after ").await(&k.stdout, "3 started; u3@sim waited ")
		close(release)
		k.exits(0).await(&k.stdout, "  u[0:3]@sim\r\n")
		if want := map[bool]string{true: "\r\x1b[K\x1b[32m4 started\x1b[0m  u[0:3]@sim\r\n", false: "\r\x1b[K4 started  u[0:3]@sim\r\n"}[colour]; !strings.HasSuffix(k.stdout.String(), want) {
			t.Errorf("want the bar erased and then %q, got %q", want, &k.stdout)
		}
	}
}
