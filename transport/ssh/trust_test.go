package ssh_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/test/host/sshd"
	"github.com/castoff-cli/castoff/internal/test/host/sshserver"
	"github.com/castoff-cli/castoff/transport/ssh"
)

func checking(s *sshd.Server, policy ssh.Policy, knownHosts string) ssh.Options {
	return ssh.Options{Keys: []string{s.KeyFile}, HostKeyPolicy: policy, KnownHosts: knownHosts}
}

func TestAnyRecordedOrPinnedKeyTypeWillDo(t *testing.T) {
	t.Parallel()
	s := sshd.OpenSSH(t, sshd.Config{HostKeyTypes: []string{"ed25519", "ecdsa", "rsa"}})
	stranger := keygen(t, "ed25519", "")
	stale := tempFile(t, "[127.0.0.1]:%d %s", s.Port, read(t, stranger+".pub"))
	pinned := checking(s, "", stale)
	var all []string
	for _, key := range s.HostKeys {
		check(t, try(t, checking(s, ssh.Strict, tempFile(t, "[127.0.0.1]:%d %s", s.Port, read(t, key+".pub"))), at(s.Addr)))
		pinned.HostKeys = []string{fingerprint(t, key)}
		check(t, try(t, pinned, at(s.Addr)))
		all = append(all, pinned.HostKeys...)
	}
	pinned.HostKeys, pinned.HostKeyPolicy = []string{fingerprint(t, stranger)}, ssh.Off
	wantFailure(t, try(t, pinned, at(s.Addr)), "host key", permanent, append(all, pinned.HostKeys...)...)
}

func TestKnownHostsForms(t *testing.T) {
	t.Parallel()
	s := sshd.OpenSSH(t, sshd.Config{})
	key, name := read(t, s.HostKeys["ed25519"]+".pub"), fmt.Sprintf("[127.0.0.1]:%d", s.Port)
	hashed := tempFile(t, "other %s%s %s", key, name, key)
	sshd.Keygen(t, "-H", "-f", hashed)
	junk := "garbage\n@what " + name + " " + key + name + " ssh-ed25519 AAAA\n|1|x|y " + key + "# note\n\n"
	for text, known := range map[string]bool{
		read(t, hashed):                       true,
		"a," + name + ",b " + key:             true,
		"[127.0.?.*]:* " + key:                true,
		"127.0.0.1 " + key:                    true,
		junk + "\t" + name + "\t" + key:       true,
		name + " " + key[:80] + "\r\n":        true,
		"\ufeff" + name + " " + key[:80]:      true,
		junk:                                  false,
		"[127.0.0.1]:1 " + key:                false,
		"#" + name + " " + key:                false,
		"*,!" + name + ",!127.* " + key:       false,
		"@cert-authority " + name + " " + key: false,
	} {
		err := try(t, checking(s, ssh.Strict, tempFile(t, "%s", text)), at(s.Addr))
		if !known {
			wantFailure(t, err, "host key", permanent, "not a known host", fingerprint(t, s.HostKeys["ed25519"]))
		} else if err != nil {
			t.Errorf("%q: %v", text, err)
		}
	}
	check(t, try(t, checking(s, ssh.Strict, tempFile(t, "web %s", key)), with(at(s.Addr), "HostKeyAlias Web")))
}

func TestChangedKey(t *testing.T) {
	t.Parallel()
	s := sshd.OpenSSH(t, sshd.Config{})
	for _, kind := range []string{"ed25519", "ecdsa"} {
		old := keygen(t, kind, "")
		known := tempFile(t, "# hosts\n\n[127.0.0.1]:%d %s", s.Port, read(t, old+".pub"))
		before := read(t, known)
		for _, policy := range []ssh.Policy{"", ssh.AcceptNew, ssh.Strict} {
			wantFailure(t, try(t, checking(s, policy, known), at(s.Addr)), "host key", permanent,
				fingerprint(t, old), fingerprint(t, s.HostKeys["ed25519"]), known+":3", "ssh-keygen -f")
		}
		check(t, try(t, checking(s, ssh.Off, known), at(s.Addr)))
		check(t, try(t, checking(s, "", known), with(at(s.Addr), "StrictHostKeyChecking no")))
		wantFailure(t, try(t, checking(s, ssh.Strict, known), with(at(s.Addr), "StrictHostKeyChecking no")), "host key", permanent)
		if read(t, known) != before {
			t.Errorf("known_hosts became %q", read(t, known))
		}
	}
}

func TestDropbearWithoutAnRSAKey(t *testing.T) {
	t.Parallel()
	s := sshd.Dropbear(t, sshd.Config{})
	check(t, try(t, checking(s, "", tempFile(t, "")), at(s.Addr)))
	old := keygen(t, "rsa", "", "-b", "1024")
	known := tempFile(t, "[127.0.0.1]:%d %s", s.Port, read(t, old+".pub"))
	wantFailure(t, try(t, checking(s, "", known), at(s.Addr)), "host key", permanent, "has changed")
	pinned := checking(s, "", os.DevNull)
	pinned.HostKeys = []string{fingerprint(t, old)}
	wantFailure(t, try(t, pinned, at(s.Addr)), "host key", permanent, "not the pinned")
}

func TestHostCertificates(t *testing.T) {
	t.Parallel()
	authority := keygen(t, "ed25519", "")
	signed := func(args ...string) *sshd.Server {
		return sshd.OpenSSH(t, sshd.Config{Lines: []string{"HostCertificate {dir}/host_ed25519-cert.pub"}, Prepare: func(s *sshd.Server) {
			sshd.Keygen(t, append(append([]string{"-s", authority, "-h", "-I", "test"}, args...), s.HostKeys["ed25519"]+".pub")...)
		}})
	}
	line := "@cert-authority 127.0.0.*,web " + read(t, authority+".pub")
	s := signed("-n", "127.0.0.1")
	check(t, try(t, checking(s, ssh.Strict, tempFile(t, "%s", line)), at(s.Addr)))
	wantFailure(t, try(t, checking(s, "", tempFile(t, "%s", line)), with(at(s.Addr), "HostKeyAlias web")), "host key", permanent, "principal")
	wantFailure(t, try(t, checking(s, ssh.Strict, tempFile(t, "@cert-authority * %s", read(t, s.KeyFile+".pub"))), at(s.Addr)), "host key", permanent)
	for _, revoked := range []string{authority, s.HostKeys["ed25519"]} {
		known := tempFile(t, "%s@revoked * %s", line, read(t, revoked+".pub"))
		wantFailure(t, try(t, checking(s, ssh.Off, known), at(s.Addr)), "host key", permanent, "revoked at "+known+":2")
	}
	s = signed("-n", "127.0.0.1", "-V", "-2d:-1d")
	wantFailure(t, try(t, checking(s, "", tempFile(t, "%s", line)), at(s.Addr)), "host key", permanent, "expired")
}

func TestRevokedHostKeysFile(t *testing.T) {
	t.Parallel()
	s := sshd.OpenSSH(t, sshd.Config{})
	for key, revoked := range map[string]bool{s.HostKeys["ed25519"]: true, s.KeyFile: false} {
		sshd.Keygen(t, "-k", "-f", key+".krl", key+".pub")
		for _, list := range []string{key + ".pub", key + ".krl"} {
			err := try(t, checking(s, "", s.KnownHosts), with(at(s.Addr), "RevokedHostKeys "+list))
			if revoked {
				wantFailure(t, err, "host key", permanent, "is revoked in")
			} else {
				check(t, err)
			}
		}
	}
}

func TestLegacyAlgorithmsMustBeAllowed(t *testing.T) {
	t.Parallel()
	s := sshd.OpenSSH(t, sshd.Config{HostKeyTypes: []string{"rsa"}, Lines: []string{"HostKeyAlgorithms ssh-rsa", "Ciphers aes128-cbc"}})
	wantFailure(t, try(t, trusting(s.KeyFile), at(s.Addr)), "handshake", permanent, "ssh-rsa", "ssh_config")
	_, err := newClient(t, trusting(s.KeyFile)).Host(with(at(s.Addr), "Ciphers rot13"))
	wantText(t, err, "leaves no algorithm")
	check(t, try(t, trusting(s.KeyFile), with(at(s.Addr), "HostKeyAlgorithms +ssh-rsa", "Ciphers ^aes128-cbc", "KexAlgorithms -mlkem*")))
}

func TestNewKeysAreRecordedOnceAcrossProcesses(t *testing.T) {
	t.Parallel()
	s := sshserver.New(t, sshserver.Config{Handler: echo})
	known := tempFile(t, "# no final newline")
	var others []*exec.Cmd
	for range 3 {
		other := self("record", s.Addr, s.KeyFile, known)
		check(t, other.Start())
		others = append(others, other)
	}
	for _, other := range others {
		if err := other.Wait(); err != nil {
			t.Error(err)
		}
	}
	text := read(t, known)
	if lines := strings.Count(text, "\n"); lines != 1+recordedHosts || strings.Count(text, "\n|1|") != recordedHosts/2 {
		t.Fatalf("known_hosts has %d lines:\n%s", lines, text)
	}
	for _, name := range []string{"host-0", "host-1"} {
		if found := sshd.Keygen(t, "-F", name, "-l", "-f", known); !strings.Contains(found, s.Fingerprint) {
			t.Errorf("ssh-keygen finds %q for %s", found, name)
		}
	}
}

func TestKeyRecordedByAnotherClientCounts(t *testing.T) {
	t.Parallel()
	first, second := sshserver.New(t, sshserver.Config{Handler: echo}), sshserver.New(t, sshserver.Config{Handler: echo})
	options := ssh.Options{Keys: []string{first.KeyFile, second.KeyFile}, KnownHosts: filepath.Join(t.TempDir(), "new", "known")}
	late := newClient(t, options)
	check(t, try(t, options, with(at(first.Addr), "HostKeyAlias web")))
	err := hello(bounded(t), newHost(t, late, with(at(second.Addr), "HostKeyAlias web")))
	wantFailure(t, err, "host key", permanent, first.Fingerprint, second.Fingerprint, "known:1")
	wantFailure(t, try(t, options, with(at(first.Addr), "HostKeyAlias *")), "host key", permanent, "cannot be recorded")
}

func TestUnwritableKnownHostsStillRemembers(t *testing.T) {
	t.Parallel()
	first, second := sshserver.New(t, sshserver.Config{Handler: echo}), sshserver.New(t, sshserver.Config{Handler: echo})
	dir := filepath.Join(t.TempDir(), "dir")
	client := newClient(t, ssh.Options{Keys: []string{first.KeyFile, second.KeyFile}, KnownHosts: filepath.Join(dir, "known")})
	write(t, dir, "a file in the folder's place")
	check(t, hello(bounded(t), newHost(t, client, with(at(first.Addr), "HostKeyAlias web"))))
	wantFailure(t, hello(bounded(t), newHost(t, client, with(at(second.Addr), "HostKeyAlias web"))), "host key", permanent)
}

func TestLaxConfigSendsNoPasswordToAChangedHost(t *testing.T) {
	t.Parallel()
	s, old := sshserver.New(t, sshserver.Config{Password: "secret", Handler: echo}), sshserver.New(t, sshserver.Config{})
	options := ssh.Options{Password: "secret", KnownHosts: tempFile(t, "* %s", strings.SplitN(read(t, old.KnownHosts), " ", 2)[1])}
	wantFailure(t, try(t, options, with(at(s.Addr), "StrictHostKeyChecking no")), "login", temporary, "key has changed")
	options.HostKeyPolicy = ssh.Off
	check(t, try(t, options, at(s.Addr)))
}

func TestOnlyAnotherKeyIsAWrongOne(t *testing.T) {
	t.Parallel()
	s, other := sshserver.New(t, sshserver.Config{}), sshserver.New(t, sshserver.Config{})
	for _, c := range []struct {
		options ssh.Options
		wrong   bool
	}{
		{ssh.Options{KnownHosts: tempFile(t, "* %s", strings.SplitN(read(t, other.KnownHosts), " ", 2)[1])}, true},
		{ssh.Options{KnownHosts: os.DevNull, HostKeys: []string{other.Fingerprint}}, true},
		{ssh.Options{KnownHosts: os.DevNull, HostKeyPolicy: ssh.Strict}, false},
	} {
		err := try(t, c.options, at(s.Addr))
		if wantFailure(t, err, "host key", permanent); errors.Is(err, ssh.ErrWrongHostKey) != c.wrong {
			t.Errorf("%v: want ErrWrongHostKey to be %t", err, c.wrong)
		}
	}
}
