package ssh_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	gossh "golang.org/x/crypto/ssh"

	"github.com/castoff-cli/castoff/internal/test/host/need"
	"github.com/castoff-cli/castoff/internal/test/host/relay"
	"github.com/castoff-cli/castoff/internal/test/host/sshd"
	"github.com/castoff-cli/castoff/internal/test/host/sshserver"
	"github.com/castoff-cli/castoff/transport/ssh"
)

func socketPath(t *testing.T) string {
	dir, err := os.MkdirTemp("", "agent") // t.TempDir can be too long for a socket
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	return filepath.Join(dir, "socket")
}

// startAgent starts a real ssh-agent that holds keys, and returns its socket.
func startAgent(t *testing.T, keys ...string) string {
	socket := socketPath(t)
	agent := exec.Command(need.Program(t, "ssh-agent"), "-D", "-a", socket)
	check(t, agent.Start())
	t.Cleanup(func() { _, _ = agent.Process.Kill(), agent.Wait() })
	eventually(t, "the agent takes the keys", func() bool {
		add := exec.Command(need.Program(t, "ssh-add"), keys...)
		add.Env = []string{"SSH_AUTH_SOCK=" + socket}
		return add.Run() == nil
	})
	return socket
}

func with(target ssh.Target, options ...string) ssh.Target {
	for _, option := range options {
		target.Args = append(slices.Clip(target.Args), "-o", option)
	}
	return target
}

func TestKeyFormats(t *testing.T) {
	t.Parallel()
	s := sshd.OpenSSH(t, sshd.Config{})
	for _, format := range [][]string{
		{"ed25519", ""}, {"ecdsa", "", "-m", "PKCS8"}, {"rsa", "", "-b", "1024", "-m", "PEM"},
		{"ed25519", "secret"}, {"rsa", "secret", "-b", "1024"}, {"ecdsa", "secret", "-m", "PEM"},
	} {
		key := keygen(t, format[0], format[1], format[2:]...)
		write(t, s.AuthorizedKeys, read(t, key+".pub"))
		check(t, os.Remove(key+".pub"))
		write(t, key, "\ufeff"+strings.ReplaceAll(read(t, key), "\n", "\r\n"))
		options := trusting(key)
		options.Prompt = (&typist{answers: []string{"secret"}}).prompt
		if err := try(t, options, at(s.Addr)); err != nil {
			t.Errorf("%q: %v", format, err)
		}
	}
}

func TestBadOptionsFailBeforeConnecting(t *testing.T) {
	t.Parallel()
	missing := filepath.Join(t.TempDir(), "missing")
	const pasted = "-----BEGIN OPENSSH PRIVATE KEY-----\nsecret\n-----END OPENSSH PRIVATE KEY-----"
	for want, options := range map[string]ssh.Options{
		"read the key":          {Keys: []string{missing}},
		"not a private key":     {Keys: []string{tempFile(t, "secret")}},
		"puttygen":              {Keys: []string{tempFile(t, "PuTTY-User-Key-File-3: secret")}},
		"the name of its file":  {Keys: []string{pasted}},
		"read ssh_config":       {ConfigFile: missing},
		"file:2: Port must be":  {ConfigFile: tempFile(t, "\nPort x")},
		"read known hosts":      {KnownHosts: t.TempDir()},
		"hosts file in UTF-8":   {KnownHosts: tempFile(t, "\xfe\xff\x00a")},
		"not a known_hosts":     {KnownHosts: tempFile(t, pasted)},
		"SHA256 fingerprint":    {HostKeys: []string{"MD5:00:11"}},
		"accept-new, strict or": {HostKeyPolicy: "yes"},
	} {
		if options.ConfigFile == "" {
			options.ConfigFile = "none"
		}
		_, err := ssh.NewClient(options)
		if wantText(t, err, want); strings.Contains(err.Error(), "secret") {
			t.Errorf("the error shows a file's content: %v", err)
		}
	}
	client := newClient(t, ssh.Options{})
	for want, target := range map[string]ssh.Target{
		"not a host name":  {Host: "-oProxyCommand=x"},
		"not a user name":  {Host: "h", User: "a\nb"},
		"1 to 65535":       {Host: "h", Port: 70000},
		"name of its file": {Host: "h", Keys: []string{pasted}},
		"not a bastion":    {Host: "h", Jump: "a,,b"},
		`"@g" is not a`:    {Host: "h", Jump: "@g"},
		`"[::1" is not a`:  {Host: "h", Jump: "[::1"},
		`":" is not a`:     {Host: "h", Jump: ":"},
		"needs a value":    {Host: "h", Args: []string{"-o"}},
	} {
		_, err := client.Host(target)
		wantText(t, err, want)
	}
}

func TestDefaultFilesAndAgentVariable(t *testing.T) {
	s := sshd.OpenSSH(t, sshd.Config{})
	home := t.TempDir()
	t.Setenv("HOME", home)
	target := with(at(s.Addr), "GlobalKnownHostsFile none")
	wantFailure(t, try(t, ssh.Options{}, target), "login", temporary, "nothing to log in with", "--key")
	key := write(t, filepath.Join(home, ".ssh", "id_ed25519"), read(t, s.KeyFile))
	check(t, try(t, ssh.Options{}, target))
	if known := read(t, filepath.Join(home, ".ssh", "known_hosts")); known == "" || !strings.HasPrefix(read(t, s.KnownHosts), strings.TrimSpace(known)) {
		t.Errorf("recorded %q", known)
	}
	check(t, try(t, ssh.Options{Keys: []string{"~/.ssh/id_ed25519"}}, target))
	check(t, os.Remove(key))
	t.Setenv("SSH_AUTH_SOCK", startAgent(t, s.KeyFile))
	check(t, try(t, ssh.Options{}, target))
}

func TestAgent(t *testing.T) {
	t.Parallel()
	password := rand.Text()
	s := sshd.OpenSSH(t, sshd.Config{Password: password})
	var keys []string
	for range 7 {
		keys = append(keys, keygen(t, "ed25519", ""))
	}
	rsa := keygen(t, "rsa", "", "-b", "1024")
	target := with(at(s.Addr), "IdentityAgent "+startAgent(t, append(keys, rsa)...))
	options := ssh.Options{KnownHosts: s.KnownHosts}

	write(t, s.AuthorizedKeys, read(t, keys[2]+".pub"))
	together(t, newClient(t, options), 4, func(int) ssh.Target { return target })
	wantFailure(t, try(t, options, with(target, "IdentitiesOnly yes")), "login", temporary)

	// The eighth key is past MaxAuthTries, unless it is named.
	write(t, s.AuthorizedKeys, read(t, rsa+".pub"))
	wantFailure(t, try(t, options, target), "login", temporary, "too many attempts", "--key")
	check(t, try(t, options, with(target, "IdentityFile "+rsa+".pub")))

	// The agent holds it, so its passphrase is not needed.
	sshd.Keygen(t, "-p", "-a", "1", "-P", "", "-N", "secret", "-f", rsa)
	user := &typist{answers: []string{""}}
	check(t, try(t, ssh.Options{KnownHosts: s.KnownHosts, Keys: []string{rsa}, Prompt: user.prompt}, target))
	user.want(t)

	// Nor does a full agent keep a password from being tried.
	check(t, try(t, ssh.Options{KnownHosts: s.KnownHosts, Password: password}, target))
}

func TestUnusableAgentLeavesKeyFiles(t *testing.T) {
	t.Parallel()
	s := sshserver.New(t, sshserver.Config{Handler: echo})
	socket := socketPath(t)
	check(t, try(t, trusting(s.KeyFile), with(at(s.Addr), "IdentityAgent "+socket)))
	silent, err := net.Listen("unix", socket)
	check(t, err)
	defer func() { check(t, silent.Close()) }()
	check(t, try(t, trusting(s.KeyFile), with(at(s.Addr), "IdentityAgent "+socket)))
}

func TestUserCertificate(t *testing.T) {
	t.Parallel()
	authority, key := keygen(t, "ed25519", ""), keygen(t, "rsa", "", "-b", "1024")
	s := sshd.OpenSSH(t, sshd.Config{Lines: []string{"TrustedUserCAKeys " + authority + ".pub"}})
	wantFailure(t, try(t, trusting(key), at(s.Addr)), "login", temporary, "was rejected", key)
	sshd.Keygen(t, "-s", authority, "-I", "test", "-n", s.User, key+".pub")
	check(t, try(t, trusting(key), at(s.Addr)))
	check(t, try(t, ssh.Options{KnownHosts: s.KnownHosts}, with(at(s.Addr), "IdentityAgent "+startAgent(t, key))))
	check(t, os.Rename(key+"-cert.pub", key+".moved"))
	check(t, try(t, trusting(key), with(at(s.Addr), "CertificateFile "+key+".moved")))
}

func TestPassphrase(t *testing.T) {
	t.Parallel()
	s := sshd.OpenSSH(t, sshd.Config{})
	locked, unwanted := keygen(t, "ed25519", "secret"), keygen(t, "ed25519", "other")
	write(t, s.AuthorizedKeys, read(t, locked+".pub")+read(t, s.KeyFile+".pub"))
	target := func(int) ssh.Target { return at(s.Addr) }

	user := &typist{answers: []string{"typo", "secret"}}
	together(t, newClient(t, ssh.Options{KnownHosts: s.KnownHosts, Keys: []string{unwanted, locked}, Prompt: user.prompt}), 5, target)
	user.want(t, "Passphrase for "+locked, "Wrong passphrase")

	user = &typist{answers: []string{"typo"}}
	together(t, newClient(t, ssh.Options{KnownHosts: s.KnownHosts, Keys: []string{locked, s.KeyFile}, Prompt: user.prompt}), 3, target)
	user.want(t, locked, locked, locked)

	options := trusting(locked)
	wantFailure(t, try(t, options, at(s.Addr)), "login", temporary, "needs a passphrase", "ssh-add")
	options.Prompt = (&typist{answers: []string{"secret"}}).prompt
	wantFailure(t, try(t, options, with(at(s.Addr), "BatchMode yes")), "login", temporary, "needs a passphrase")
}

func TestPassword(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(testing.TB, sshd.Config) *sshd.Server{"OpenSSH": sshd.OpenSSH, "Dropbear": sshd.Dropbear} {
		t.Run(name, func(t *testing.T) {
			password := "é " + rand.Text()
			s := start(t, sshd.Config{Password: password})
			options := ssh.Options{KnownHosts: s.KnownHosts, Log: func(line string) {
				if strings.Contains(line, password) {
					t.Errorf("logged the password: %s", line)
				}
			}}
			wantFailure(t, try(t, options, at(s.Addr)), "login", temporary, "no password", "CASTOFF_PASSWORD")
			options.Password = "wrong " + rand.Text()
			wantFailure(t, try(t, options, at(s.Addr)), "login", temporary, "was rejected; tried a password")
			own := at(s.Addr)
			own.Password = password
			check(t, try(t, options, own))

			user := &typist{answers: []string{password}}
			options.Password, options.Prompt, options.Keys = "", user.prompt, []string{s.KeyFile}
			check(t, try(t, options, at(s.Addr)))
			user.want(t)
			options.Keys = nil
			together(t, newClient(t, options), 3, func(int) ssh.Target { return at(s.Addr) })
			user.want(t, "password")
		})
	}
}

func TestKeyboardInteractiveThroughPAM(t *testing.T) {
	t.Parallel()
	password := rand.Text()
	s := sshd.OpenSSH(t, sshd.Config{Password: password, Lines: []string{
		"UsePAM yes", "KbdInteractiveAuthentication yes", "AuthenticationMethods publickey,keyboard-interactive",
	}})
	options := trusting(s.KeyFile)
	options.Password = password
	// No command runs, so that the test does not depend on PAM's session modules.
	check(t, connect(t, options, at(s.Addr)).Close())
}

// interview is a server that asks each question in turn.
func interview(t *testing.T, questionsAndAnswers ...string) *sshserver.Server {
	return sshserver.New(t, sshserver.Config{Handler: echo, Configure: func(c *gossh.ServerConfig) {
		c.KeyboardInteractiveCallback = func(meta gossh.ConnMetadata, ask gossh.KeyboardInteractiveChallenge) (*gossh.Permissions, error) {
			for pair := range slices.Chunk(questionsAndAnswers, 2) {
				answers, err := ask("", "", []string{strings.ReplaceAll(pair[0], "USER", meta.User())}, []bool{false})
				if err != nil || answers[0] != pair[1] {
					return nil, errors.New("wrong")
				}
			}
			return nil, nil
		}
	}})
}

func TestKeyboardInteractiveQuestions(t *testing.T) {
	t.Parallel()
	s := interview(t, "Verification\x1b code: ", "123456", "Passwort for USER@token-1: ", "secret")
	user := &typist{answers: []string{"123456", "secret"}}
	together(t, newClient(t, ssh.Options{KnownHosts: s.KnownHosts, Prompt: user.prompt}), 5, func(i int) ssh.Target {
		return ssh.Target{Host: s.Host, Port: s.Port, User: fmt.Sprint("user", i)}
	})
	user.want(t, "Verification  code", "SSH password")
	wantFailure(t, try(t, ssh.Options{KnownHosts: s.KnownHosts, Password: "secret"}, at(s.Addr)), "login", temporary, "no answer to")

	expired := rand.Text()
	s = interview(t, "Password: ", expired, "New password: ", expired)
	wantFailure(t, try(t, ssh.Options{KnownHosts: s.KnownHosts, Password: expired}, at(s.Addr)), "login", temporary, "may have expired")
}

func TestTimeAtAPromptIsFree(t *testing.T) {
	t.Parallel()
	s := sshserver.New(t, sshserver.Config{Password: "secret", Handler: echo})
	r := relay.New(t, s.Addr, nil)
	user := &typist{answers: []string{"secret"}, delay: 4 * time.Second}
	options := ssh.Options{HostKeys: []string{s.Fingerprint}, KnownHosts: os.DevNull, ConnectTimeout: 3 * time.Second}
	options.Prompt = func(ctx context.Context, question string) (string, error) {
		defer r.Links()[0].Cut() // as sshd does after LoginGraceTime
		return user.prompt(ctx, question)
	}
	together(t, newClient(t, options), 3, func(int) ssh.Target { return at(r.Addr) })
	user.want(t, "password")
}

// The user answers long after the host has hung up, and is not asked again.
func TestHostThatHangsUpDuringAPrompt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		server   *sshserver.Server
		question string
	}{
		"password":             {sshserver.New(t, sshserver.Config{Password: "secret", Handler: echo}), "SSH password"},
		"keyboard-interactive": {interview(t, "Password: ", "secret"), "SSH password"},
		"second factor":        {interview(t, "Code: ", "secret"), "Code"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := relay.New(t, c.server.Addr, nil)
			user := &typist{answers: []string{"secret"}, delay: 2 * time.Second}
			check(t, try(t, ssh.Options{HostKeys: []string{c.server.Fingerprint}, KnownHosts: os.DevNull, Prompt: func(ctx context.Context, question string) (string, error) {
				r.Cut()
				return user.prompt(ctx, question)
			}}, at(r.Addr)))
			user.want(t, c.question)
		})
	}
}

func TestCancelAtAPrompt(t *testing.T) {
	t.Parallel()
	s := sshserver.New(t, sshserver.Config{Password: "secret", Handler: echo})
	ctx, cancel := context.WithCancel(bounded(t))
	host := newHost(t, newClient(t, ssh.Options{KnownHosts: s.KnownHosts, Prompt: func(asking context.Context, _ string) (string, error) {
		if ctx.Err() != nil {
			return "secret", nil
		}
		cancel()
		<-asking.Done()
		return "", asking.Err()
	}}), at(s.Addr))
	if err := hello(ctx, host); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v; want cancellation", err)
	}
	check(t, hello(bounded(t), host))
}

func TestMaxStartupsIsWaitedOut(t *testing.T) {
	t.Parallel()
	s := sshd.OpenSSH(t, sshd.Config{Lines: []string{"MaxStartups 2"}})
	together(t, newClient(t, trusting(s.KeyFile)), 8, func(int) ssh.Target { return at(s.Addr) })
}
