package ssh_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	gossh "golang.org/x/crypto/ssh"

	"github.com/castoff-cli/castoff/internal/fault"
	"github.com/castoff-cli/castoff/internal/test/host/sshd"
	"github.com/castoff-cli/castoff/internal/test/host/sshserver"
	"github.com/castoff-cli/castoff/transport/ssh"
)

// hinted returns the word that follows a flag in an error's hint.
func hinted(t *testing.T, err error, flag string) string {
	t.Helper()
	_, rest, found := strings.Cut(fault.Hint(err), flag+" ")
	if !found {
		t.Fatalf("the hint lacks %s: %q", flag, fault.Hint(err))
	}
	return strings.TrimSuffix(strings.Fields(rest)[0], ",")
}

func TestANewHostGetsNoPassword(t *testing.T) {
	t.Parallel()
	password := rand.Text()
	s := sshd.OpenSSH(t, sshd.Config{Password: password})
	known := tempFile(t, "")
	// A failed login must not make the host a known one.
	wantFailure(t, try(t, ssh.Options{KnownHosts: known}, at(s.Addr)), "login", temporary, "CASTOFF_PASSWORD", "accept-new")
	options := ssh.Options{KnownHosts: known, Password: password}
	var refused error
	for range 2 {
		refused = try(t, options, at(s.Addr))
		wantFailure(t, refused, "host key", permanent, "not a known host", "no password", fingerprint(t, s.HostKeys["ed25519"]))
	}
	asBastion := try(t, options, behind(s.Addr, s.Addr))
	wantFailure(t, asBastion, "bastion", permanent, "not a known host")
	if strings.Contains(s.Log(), " password for ") || read(t, known) != "" {
		t.Fatalf("known_hosts has %q, and sshd logged:\n%s", read(t, known), s.Log())
	}

	check(t, try(t, ssh.Options{KnownHosts: known, Password: password, HostKeys: []string{hinted(t, refused, "--host-key")}}, at(s.Addr)))
	for _, chosen := range []string{"accept-new", "no"} {
		check(t, try(t, ssh.Options{KnownHosts: os.DevNull, Password: password}, with(at(s.Addr), "StrictHostKeyChecking "+chosen)))
	}
	options.HostKeyPolicy = ssh.Policy(hinted(t, asBastion, "--host-key-policy"))
	check(t, try(t, options, behind(s.Addr, s.Addr)))
	options.HostKeyPolicy = ""
	check(t, try(t, options, at(s.Addr)))
	if !strings.Contains(s.Log(), " password for ") {
		t.Errorf("sshd does not log passwords:\n%s", s.Log())
	}
}

func TestANewHostGetsNoAnswersAfterAKey(t *testing.T) {
	t.Parallel()
	var asked atomic.Int64
	s := sshserver.New(t, sshserver.Config{Configure: func(c *gossh.ServerConfig) {
		c.PublicKeyCallback = func(gossh.ConnMetadata, gossh.PublicKey) (*gossh.Permissions, error) {
			return nil, &gossh.PartialSuccessError{Next: gossh.ServerAuthCallbacks{
				KeyboardInteractiveCallback: func(gossh.ConnMetadata, gossh.KeyboardInteractiveChallenge) (*gossh.Permissions, error) {
					asked.Add(1)
					return nil, errors.New("wrong")
				},
			}}
		}
	}})
	options := ssh.Options{KnownHosts: tempFile(t, ""), Keys: []string{s.KeyFile}, Password: rand.Text()}
	wantFailure(t, try(t, options, at(s.Addr)), "host key", permanent, s.Fingerprint)
	if asked.Load() != 0 || read(t, options.KnownHosts) != "" {
		t.Errorf("%d interviews, and known_hosts has %q", asked.Load(), read(t, options.KnownHosts))
	}
}

// Any server can accept a key, so that proves nothing about the next connection.
func TestAKeyLoginEarnsANewHostNoPassword(t *testing.T) {
	t.Parallel()
	s := sshserver.New(t, sshserver.Config{Password: rand.Text(), Handler: echo})
	options := ssh.Options{KnownHosts: tempFile(t, ""), Keys: []string{s.KeyFile}, Password: rand.Text()}
	check(t, try(t, options, with(at(s.Addr), "PreferredAuthentications password,publickey")))
	if read(t, options.KnownHosts) == "" {
		t.Error("the key was not recorded")
	}
	options.Keys = nil
	wantFailure(t, try(t, options, at(s.Addr)), "host key", permanent, s.Fingerprint)
	if s.WrongPasswords() != 0 {
		t.Errorf("it was sent %d passwords", s.WrongPasswords())
	}
}

func TestTheUserIsAskedAboutNewHosts(t *testing.T) {
	t.Parallel()
	password := rand.Text()
	s := sshserver.New(t, sshserver.Config{Password: password, Handler: echo})
	for _, c := range []struct {
		answer    string
		questions int
	}{{"yes", 3}, {s.Fingerprint, 3}, {" All ", 1}} {
		user := &typist{answers: []string{c.answer}}
		options := ssh.Options{KnownHosts: tempFile(t, ""), Password: password, Prompt: user.prompt}
		together(t, newClient(t, options), 6, func(i int) ssh.Target { return with(at(s.Addr), fmt.Sprint("HostKeyAlias web", i%3)) })
		if lines := strings.Count(read(t, options.KnownHosts), "\n"); lines != 3 || len(user.questions) != c.questions || !strings.Contains(user.questions[0], s.Fingerprint) {
			t.Errorf("%q: %d keys were recorded after %q", c.answer, lines, user.questions)
		}
		options.Prompt = nil
		check(t, try(t, options, with(at(s.Addr), "HostKeyAlias web0")))
	}
	for _, answer := range []string{"no", "", "SHA256:other"} {
		user := &typist{answers: []string{answer}}
		options := ssh.Options{KnownHosts: tempFile(t, ""), Prompt: user.prompt}
		wantFailure(t, try(t, options, at(s.Addr)), "host key", permanent, "not a known host")
		if user.want(t, s.Fingerprint); s.WrongPasswords() != 0 || read(t, options.KnownHosts) != "" {
			t.Errorf("%q: %d passwords, and known_hosts has %q", answer, s.WrongPasswords(), read(t, options.KnownHosts))
		}
	}
}

func TestAskingCoversKeyLogins(t *testing.T) {
	t.Parallel()
	s := sshd.OpenSSH(t, sshd.Config{})
	const throughSSH = "CanonicalizeHostname yes\n"
	for _, text := range []string{"StrictHostKeyChecking ask", throughSSH + "StrictHostKeyChecking ask", "VerifyHostKeyDNS yes", "CheckHostIP yes"} {
		logins := strings.Count(s.Log(), "Accepted")
		options := ssh.Options{ConfigFile: tempFile(t, "%s", text), KnownHosts: tempFile(t, ""), Keys: []string{s.KeyFile}}
		refused := try(t, options, at(s.Addr))
		wantFailure(t, refused, "host key", permanent, "not a known host", options.ConfigFile+":")
		if strings.Count(s.Log(), "Accepted") != logins || read(t, options.KnownHosts) != "" {
			t.Fatalf("%q: known_hosts has %q, and sshd logged:\n%s", text, read(t, options.KnownHosts), s.Log())
		}
		user := &typist{answers: []string{"yes"}}
		options.Prompt = user.prompt
		wantFailure(t, try(t, options, with(at(s.Addr), "BatchMode yes")), "host key", permanent)
		check(t, try(t, options, at(s.Addr)))
		check(t, try(t, options, at(s.Addr)))
		user.want(t, fingerprint(t, s.HostKeys["ed25519"]))
		options.Prompt, options.KnownHosts, options.HostKeyPolicy = nil, os.DevNull, ssh.Policy(hinted(t, refused, "--host-key-policy"))
		check(t, try(t, options, at(s.Addr)))
	}
	// ssh -G prints "ask" where nobody chose it.
	check(t, try(t, ssh.Options{ConfigFile: tempFile(t, throughSSH), KnownHosts: os.DevNull, Keys: []string{s.KeyFile}}, at(s.Addr)))
}
