//go:build unix

package fleet_test

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	gossh "golang.org/x/crypto/ssh"

	"github.com/castoff-cli/castoff/fleet"
	"github.com/castoff-cli/castoff/internal/test/host/sshserver"
	"github.com/castoff-cli/castoff/internal/test/host/windows/wsman"
	"github.com/castoff-cli/castoff/launcher"
	"github.com/castoff-cli/castoff/transport/ssh"
)

func fieldOf(err error) string {
	if bad, ok := errors.AsType[*launcher.FieldError](err); ok {
		return bad.Field
	}
	return ""
}

func newKey(passphrase string) ([]byte, gossh.Signer) {
	_, key, err := ed25519.GenerateKey(nil)
	check(err)
	block := value(gossh.MarshalPrivateKey(key, ""))
	if passphrase != "" {
		block = value(gossh.MarshalPrivateKeyWithPassphrase(key, "", []byte(passphrase)))
	}
	return pem.EncodeToMemory(block), value(gossh.NewSignerFromKey(key))
}

func certify(key, authority gossh.Signer) []byte {
	certificate := &gossh.Certificate{Key: key.PublicKey(), CertType: gossh.UserCert, ValidPrincipals: []string{"ops"}, ValidBefore: gossh.CertTimeInfinity}
	check(certificate.SignCert(rand.Reader, authority))
	return gossh.MarshalAuthorizedKey(certificate)
}

// dial goes as far as it can: to the client, to the host, and through the login.
func dial(t *testing.T, config fleet.Config, spec string) error {
	t.Helper()
	client, err := fleet.New(config)
	if err != nil {
		return err
	}
	defer func() { _ = client.Close() }()
	host, err := client.Host(spec)
	if err != nil {
		return err
	}
	conn, err := host.Dialer.Dial(t.Context())
	if err == nil {
		_ = conn.Close()
	}
	return err
}

func TestErrorsNameTheirField(t *testing.T) {
	private, key := newKey("")
	_, other := newKey("")
	const sshHost, winHost = "127.0.0.1:1", "winrms://ops@127.0.0.1:1"
	for _, c := range []struct {
		field, spec string
		config      fleet.Config
	}{
		{"Host", "", fleet.Config{}},
		{"Host", "ftp://127.0.0.1", fleet.Config{}},
		{"Host", "127.0.0.[1:2]", fleet.Config{}},
		{"OS", sshHost, fleet.Config{OS: "plan9"}},
		{"Dir", sshHost, fleet.Config{Dir: "a\nb"}},
		{"As", sshHost, fleet.Config{As: "-x"}},
		{"As", sshHost, fleet.Config{As: "app", Sudo: true}},
		{"As", sshHost, fleet.Config{As: "app", OS: "windows"}},
		{"User", sshHost, fleet.Config{User: "a\nb"}},
		{"Jump", sshHost, fleet.Config{Jump: "-x"}},
		{"Jump", winHost, fleet.Config{Jump: "-x", Password: "p"}},
		{"SSHConfig", sshHost, fleet.Config{SSHConfig: "no such file"}},
		{"ConnectTimeout", sshHost, fleet.Config{ConnectTimeout: -1}},
		{"WaitForHost", sshHost, fleet.Config{WaitForHost: -1}},
		{"Keys", sshHost, fleet.Config{Keys: []string{string(private)}}},
		{"KeyData", sshHost, fleet.Config{KeyData: []ssh.Key{{Private: private[:200]}}}},
		{"KeyData", sshHost, fleet.Config{KeyData: []ssh.Key{{Private: private, Certificate: certify(other, key)}}}},
		{"KeyData", sshHost, fleet.Config{KeyData: []ssh.Key{{Private: private, Certificate: gossh.MarshalAuthorizedKey(key.PublicKey())}}}},
		{"KnownHostsData", sshHost, fleet.Config{KnownHostsData: private}},
		{"KnownHostsData", sshHost, fleet.Config{KnownHostsData: gossh.MarshalAuthorizedKey(key.PublicKey())}},
		{"HostKeys", sshHost, fleet.Config{HostKeys: []string{"MD5:00"}}},
		{"HostKeyPolicy", sshHost, fleet.Config{HostKeyPolicy: "ask"}},
		{"Password", winHost, fleet.Config{}},
		{"User", "winrm://127.0.0.1:1", fleet.Config{Password: "p"}},
		{"WinRMAuth", winHost, fleet.Config{WinRMAuth: "digest"}},
		{"WinRMAuth", "winrm://ops@127.0.0.1:1", fleet.Config{WinRMAuth: "basic", Password: "p"}},
		{"CACertData", winHost, fleet.Config{Password: "p", CACertData: private}},
		{"Insecure", winHost, fleet.Config{CACertData: private, Insecure: true}},
		{"ClientCertData", winHost, fleet.Config{ClientCertData: private}},
		{"ClientCertData", winHost, fleet.Config{WinRMAuth: "certificate"}},
	} {
		err := dial(t, c.config, c.spec)
		if fieldOf(err) != c.field || strings.Contains(err.Error(), string(private[40:80])) {
			t.Errorf("want the field %s, and no key in the text; got %q in: %v", c.field, fieldOf(err), err)
		}
	}
}

func TestALockedKeyAndItsCertificateFromMemory(t *testing.T) {
	private, key := newKey("sesame")
	_, authority := newKey("")
	checker := gossh.CertChecker{IsUserAuthority: func(k gossh.PublicKey) bool { return bytes.Equal(k.Marshal(), authority.PublicKey().Marshal()) }}
	server := sshserver.New(t, sshserver.Config{Configure: func(c *gossh.ServerConfig) { c.PublicKeyCallback = checker.Authenticate }})
	with := func(k ssh.Key) error {
		return dial(t, fleet.Config{KeyData: []ssh.Key{k}, HostKeys: []string{server.Fingerprint}}, "ops@"+server.Addr)
	}
	if err := with(ssh.Key{Private: private, Passphrase: "sesame", Certificate: certify(key, authority)}); err != nil {
		t.Error(err)
	}
	if err := with(ssh.Key{Private: private}); fieldOf(err) != "KeyData" || !strings.Contains(err.Error(), "needs a passphrase") {
		t.Errorf("with no passphrase: %v", err)
	}
}

func TestKnownHostsFromMemory(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("HOME", value(os.Getwd()))
	server := sshserver.New(t, sshserver.Config{})
	_, other := newKey("")
	right, wrong := string(value(os.ReadFile(server.KnownHosts))), " "+string(gossh.MarshalAuthorizedKey(other.PublicKey()))
	for _, c := range []struct {
		text   string
		policy ssh.Policy
		want   string
	}{
		{"\ufeff# ours\r\n" + strings.ReplaceAll(right, "\n", "\r\n"), "", "<nil>"},
		{strings.Fields(right)[0] + wrong, ssh.AcceptNew, "has changed"},
		{right + "@revoked " + right, "", "revoked"},
		{"elsewhere" + wrong, "", "not a known host"},
		{"elsewhere" + wrong, ssh.AcceptNew, "<nil>"},
	} {
		err := dial(t, fleet.Config{Keys: []string{server.KeyFile}, KnownHostsData: []byte(c.text), HostKeyPolicy: c.policy}, server.Addr)
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%q with the policy %q: got %v, want %s", c.text, c.policy, err, c.want)
		}
	}
	if left := value(os.ReadDir(".")); len(left) > 0 {
		t.Errorf("it wrote %v", left)
	}
}

func TestWinRMCertificatesFromMemory(t *testing.T) {
	server := wsman.New(t, wsman.Sh, wsman.Options{HTTPS: true, Certificate: true, NoNegotiate: true})
	spec := fmt.Sprintf("winrms://127.0.0.1:%d", server.Port)
	config := fleet.Config{
		CACertData:     value(os.ReadFile(server.CACert)),
		ClientCertData: value(os.ReadFile(server.ClientCert)), ClientKeyData: value(os.ReadFile(server.ClientKey)),
	}
	if err := dial(t, config, spec); err != nil {
		t.Error(err)
	}
	config.CACertData = []byte(os.Getenv("WINRM_CA"))
	if err := dial(t, config, spec); err == nil {
		t.Error("another authority's word was taken")
	}
	if config.ClientKeyData = config.CACertData; fieldOf(dial(t, config, spec)) != "ClientKeyData" {
		t.Error("a bad key was not named")
	}
}

func TestAWrongPasswordIsNotSprayed(t *testing.T) {
	server := sshserver.New(t, sshserver.Config{Password: "right"})
	client := value(fleet.New(fleet.Config{Password: rand.Text(), HostKeys: []string{server.Fingerprint}}))
	defer func() { _ = client.Close() }()
	inventory := fmt.Sprintf("[all]\nn[1:12] ansible_host=%s ansible_port=%d\n", server.Host, server.Port)
	members := value(client.Select(fleet.Selection{Input: strings.NewReader(inventory)}))
	errs := fleet.Each(t.Context(), members, fleet.Pace{}, func(ctx context.Context, _ int, host *launcher.Host) error {
		_, err := host.Status(ctx, launcher.Ref{})
		return err
	})
	if n := server.WrongPasswords(); n != 3 || len(errs) != 12 || errs[11] == nil {
		t.Errorf("it was sent %d times: %v", n, errs)
	}
}

// Each job ends only once the other has started, so a wait that kept the one place would never end.
func TestAWaitHoldsNoLaunchBack(t *testing.T) {
	client := value(fleet.New(fleet.Config{KeyData: []ssh.Key{{Private: []byte(os.Getenv("SSH_KEY"))}}, KnownHostsData: []byte(os.Getenv("SSH_KNOWN_HOSTS"))}))
	defer func() { _ = client.Close() }()
	member := value(client.Select(fleet.Selection{Hosts: []string{os.Getenv("WEB_1")}}))[0]
	dir := t.TempDir()
	errs := fleet.Each(t.Context(), []fleet.Member{member, member}, fleet.Pace{Parallel: 1}, func(ctx context.Context, i int, host *launcher.Host) error {
		plan := value(launcher.NewPlan(launcher.Request{
			Name: fmt.Sprint("side", i), Cwd: dir, Settle: -1, TimeLimit: 2 * time.Minute,
			Line: fmt.Sprintf("touch %d; until [ -e %d ]; do sleep 0.1; done", i, 1-i),
		}))
		if _, err := host.Launch(ctx, plan); err != nil {
			return err
		}
		run, err := host.Wait(ctx, launcher.Ref{Name: plan.Name()})
		if run.State != launcher.Succeeded {
			t.Errorf("job %d is %s", i, run.State)
		}
		return err
	})
	check(errors.Join(errs...))
}

func TestEachSaysWhyItTriedNothing(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	one := []fleet.Member{{Host: func() (*launcher.Host, error) { return &launcher.Host{}, nil }}}
	op := func(context.Context, int, *launcher.Host) error { t.Error("it was called"); return nil }
	if err := fleet.Each(ended, one, fleet.Pace{}, op)[0]; !errors.Is(err, fleet.ErrNotTried) || !errors.Is(err, context.Canceled) {
		t.Errorf("after the context's end: %v", err)
	}
	for field, pace := range map[string]fleet.Pace{"Parallel": {Parallel: -1}, "Batches": {Batches: []int{1, 0}}, "MaxFailures": {MaxFailures: -1}} {
		if err := fleet.Each(t.Context(), one, pace, op)[0]; !errors.Is(err, fleet.ErrNotTried) || fieldOf(err) != field {
			t.Errorf("%+v: %v", pace, err)
		}
	}
	if err := fleet.Each(t.Context(), make([]fleet.Member, 1), fleet.Pace{}, op)[0]; fieldOf(err) != "Host" {
		t.Errorf("an empty member: %v", err)
	}
}

func TestEachRefusesAPaceThatCouldStopNothing(t *testing.T) {
	members := slices.Repeat([]fleet.Member{{Host: func() (*launcher.Host, error) { return &launcher.Host{}, nil }}}, 3)
	errs := fleet.Each(t.Context(), members, fleet.Pace{MaxFailures: 1}, func(context.Context, int, *launcher.Host) error {
		t.Error("it was called")
		return nil
	})
	if fieldOf(errs[0]) != "Batches" {
		t.Error(errs)
	}
}

func TestAFailedJobHoldsTheNextHostBack(t *testing.T) {
	client := value(fleet.New(fleet.Config{KeyData: []ssh.Key{{Private: []byte(os.Getenv("SSH_KEY"))}}, KnownHostsData: []byte(os.Getenv("SSH_KNOWN_HOSTS"))}))
	defer func() { _ = client.Close() }()
	member := value(client.Select(fleet.Selection{Hosts: []string{os.Getenv("WEB_1")}}))[0]
	for _, pace := range []fleet.Pace{{Batches: []int{1}}, {Parallel: 1, MaxFailures: 1}} {
		back := filepath.Join(t.TempDir(), "back")
		plan := value(launcher.NewPlan(launcher.Request{
			Name: "bad", Settle: -1, TimeLimit: 2 * time.Minute, Env: []string{"BACK=" + back}, Line: `until [ -e "$BACK" ]; do sleep 0.1; done; exit 3`,
		}))
		errs := fleet.Each(t.Context(), []fleet.Member{member, member}, pace, func(ctx context.Context, _ int, host *launcher.Host) error {
			launch := value(host.Launch(ctx, plan))
			if !errors.Is(launch.Run.Err(), launcher.ErrNotEnded) {
				t.Errorf("a live run has the error %v", launch.Run.Err())
			}
			host.OnRun = func(launcher.Run) { check(os.WriteFile(back, nil, 0o600)) }
			return value(host.Wait(ctx, launcher.Ref{Name: "bad"})).Err()
		})
		if !errors.Is(errs[0], launcher.ErrJobFailed) || !errors.Is(errs[1], fleet.ErrNotTried) {
			t.Errorf("%+v: %v", pace, errs)
		}
	}
}
