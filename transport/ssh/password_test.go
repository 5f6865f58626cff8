package ssh_test

import (
	"crypto/rand"
	"errors"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	gossh "golang.org/x/crypto/ssh"

	"github.com/castoff-cli/castoff/internal/test/host/sshserver"
	"github.com/castoff-cli/castoff/transport/ssh"
)

func TestEveryWayOfSendingAPasswordCounts(t *testing.T) {
	t.Parallel()
	var asked atomic.Int64
	s := sshserver.New(t, sshserver.Config{Password: rand.Text(), Handler: echo, Configure: func(c *gossh.ServerConfig) {
		c.KeyboardInteractiveCallback = func(_ gossh.ConnMetadata, ask gossh.KeyboardInteractiveChallenge) (*gossh.Permissions, error) {
			if _, err := ask("", "", []string{"Password: "}, []bool{false}); err == nil {
				asked.Add(1)
				_, _ = ask("", "The account is locked due to 3 failed logins.", nil, nil)
			}
			return nil, errors.New("wrong")
		}
	}})
	options := ssh.Options{KnownHosts: s.KnownHosts, Password: rand.Text()}
	wantFailure(t, try(t, options, at(s.Addr)), "login", temporary, "was rejected", "due to 3 failed logins", "have it unlocked")
	for range 2 {
		err := try(t, options, with(at(s.Addr), "PreferredAuthentications password,keyboard-interactive"))
		wantFailure(t, err, "login", temporary, "was rejected", "not sent again", "PreferredAuthentications", "and the password")
	}
	withheld := try(t, options, at(s.Addr))
	wantFailure(t, withheld, "login", permanent, "could lock the account", "--wait-for-host")
	if strings.Contains(withheld.Error(), "tried") {
		t.Errorf("this host was sent nothing: %v", withheld)
	}
	// A key may still arrive, and one that is there still works.
	options.Keys = []string{keygen(t, "ed25519", "")}
	wantFailure(t, try(t, options, at(s.Addr)), "login", temporary, "could lock the account")
	options.Keys = []string{s.KeyFile}
	check(t, try(t, options, at(s.Addr)))
	if s.WrongPasswords() != 2 || asked.Load() != 1 {
		t.Errorf("sent %d times as a password and %d times as an answer", s.WrongPasswords(), asked.Load())
	}
}

func TestHostsThatOfferBothWaysDoNotStopAFleet(t *testing.T) {
	t.Parallel()
	// Each has a password for the method of that name, and one for its question.
	host := func(password, answer string, tries int) *sshserver.Server {
		return sshserver.New(t, sshserver.Config{Password: password, Handler: echo, Configure: func(c *gossh.ServerConfig) {
			c.MaxAuthTries = tries
			c.KeyboardInteractiveCallback = func(_ gossh.ConnMetadata, ask gossh.KeyboardInteractiveChallenge) (*gossh.Permissions, error) {
				if answer == "" {
					return nil, errors.New("as from an sshd with no PAM")
				}
				if answers, err := ask("", "", []string{"Password: "}, []bool{false}); err != nil || answers[0] != answer {
					return nil, errors.New("wrong")
				}
				return nil, nil
			}
		}})
	}
	options := ssh.Options{KnownHosts: os.DevNull, HostKeyPolicy: ssh.AcceptNew, Password: rand.Text()}
	for range 2 {
		wantFailure(t, try(t, options, at(host("other", "other", 0).Addr)), "login", temporary, "was rejected")
	}
	check(t, try(t, options, at(host("other", options.Password, 0).Addr)))
	check(t, try(t, options, at(host(options.Password, "", 0).Addr)))
	check(t, try(t, options, at(host(options.Password, "", 1).Addr)))
}

func TestPasswordBeforeASecondFactorIsAccepted(t *testing.T) {
	t.Parallel()
	s := sshserver.New(t, sshserver.Config{Handler: echo, Configure: func(c *gossh.ServerConfig) {
		c.PasswordCallback = func(gossh.ConnMetadata, []byte) (*gossh.Permissions, error) {
			return nil, &gossh.PartialSuccessError{Next: gossh.ServerAuthCallbacks{PublicKeyCallback: c.PublicKeyCallback}}
		}
	}})
	options := trusting(s.KeyFile)
	options.Password = rand.Text()
	together(t, newClient(t, options), 10, func(int) ssh.Target { return with(at(s.Addr), "PreferredAuthentications password,publickey") })
}

func TestNoPasswordPromptsMeansNoPassword(t *testing.T) {
	t.Parallel()
	s := sshserver.New(t, sshserver.Config{Password: "secret", Handler: echo})
	err := try(t, ssh.Options{KnownHosts: s.KnownHosts, Password: "secret"}, with(at(s.Addr), "NumberOfPasswordPrompts 0"))
	wantFailure(t, err, "login", temporary, "nothing to log in with")
}
