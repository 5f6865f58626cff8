package sshconfig

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/test/host/need"
)

// files writes pairs of names and texts to one folder, for which DIR stands.
// It returns the first file.
func files(t *testing.T, pairs ...string) string {
	t.Helper()
	dir := t.TempDir()
	for pair := range slices.Chunk(pairs, 2) {
		path := filepath.Join(dir, pair[0])
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(pair[1], "DIR", dir)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, pairs[0])
}

func resolve(file, host string, args ...string) (*Settings, error) {
	config, err := Load(file)
	if err != nil {
		return nil, err
	}
	var overrides Overrides
	if err := overrides.AddArgs(args); err != nil {
		return nil, err
	}
	return config.Resolve(host, overrides)
}

// currentSSH is OpenSSH 10's client.
func currentSSH(t *testing.T) string {
	t.Helper()
	return filepath.Join(need.CurrentOpenSSH(t), "ssh")
}

// agree compares the answers with those of the real ssh -G.
func agree(t *testing.T, file, host string, args ...string) {
	t.Helper()
	text, _ := os.ReadFile(file)
	out, err := exec.Command(currentSSH(t), slices.Concat([]string{"-G", "-T", "-F", file}, args, []string{"--", host, remoteCommand})...).CombinedOutput()
	if err != nil {
		t.Fatalf("ssh -G %s: %v: %s\n%s", host, err, out, text)
	}
	want := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		if keyword, value, _ := strings.Cut(strings.TrimSpace(line), " "); value != "none" && !strings.HasPrefix(value, "~/.ssh/id_") {
			want[keyword] = append(want[keyword], value)
		}
	}
	s, err := resolve(file, host, args...)
	if err != nil {
		t.Fatalf("%s: %v\n%s", host, err, text)
	}
	got := map[string][]string{
		"hostname": {s.HostName()}, "port": {fmt.Sprint(s.Port())}, "user": {s.User()},
		"serveraliveinterval": {fmt.Sprint(s.Int("serveraliveinterval"))},
	}
	for _, keyword := range []string{"identityfile", "certificatefile", "proxyjump", "proxycommand", "hostkeyalias", "connecttimeout"} {
		got[keyword] = slices.DeleteFunc(slices.Clone(s.All(keyword)), func(v string) bool { return v == "none" || strings.HasPrefix(v, "~/.ssh/id_") })
	}
	for _, keyword := range []string{"revokedhostkeys", "knownhostscommand"} {
		if got[keyword] = nil; s.Get(keyword) != "" && s.Get(keyword) != "none" {
			got[keyword] = []string{strings.Join(s.All(keyword), " ")}
		}
	}
	for keyword, values := range got {
		if !slices.Equal(values, want[keyword]) {
			t.Errorf("%s %q: %s is %q; ssh says %q\n%s", host, args, keyword, values, want[keyword], text)
		}
	}
}

func TestAgreesWithSSH(t *testing.T) {
	t.Setenv("ACCOUNT", "ops")
	t.Setenv("PATH", need.CurrentOpenSSH(t)+string(filepath.ListSeparator)+os.Getenv("PATH"))
	for name, pairs := range map[string][]string{
		"syntax": {"config", "# note\r\n  host=web # note\r\n\tPORT = 2200\r\n User \"a b\"\r\n IdentityFile 'x y'\r\n IdentityFile C:\\keys\\a\\ b\r\n" +
			" ConnectTimeout 1m30s\r\n ProxyCommand nc \"%h\" %p # kept\r\n ForwardAgent no\r\nHost *\r\n ConnectTimeout none\r\n ConnectTimeout 4"},
		"patterns": {"config", "Host * !db\n User all\nHost w?b WEB\n HostName %h.Example.test\nHost db,web\n Port 1\nHost !web\n Port 2"},
		"include": {
			"config", "Include \"DIR/a b/*\" DIR/missing\nUser top\nHost db\n Include DIR/db\n Port 3\n IdentityFile after\nHost *\n Port 4",
			"a b/1", "IdentityFile one\nHost web\n User inner", "a b/2", "IdentityFile two", "a b/.hidden", "Port 9",
			"db", "IdentityFile before\nHost *\n ConnectTimeout 5\nHost web\n Port 6",
		},
		"match": {"config", "Host web\n HostName real.test\n User ops\nMatch host a,real.* user ops\n Port 5\nMatch originalhost WEB !user ops\n Port 6\n" +
			"Match localuser * !host db\n IdentityFile local\nMatch all\n ConnectTimeout 7"},
		"exec":      {"config", "Match exec \"test %h:%p = web:22\"\n User yes\nMatch !exec false host db\n User other"},
		"final":     {"config", "Host web\n HostName Real.test\nHost real.test\n Port 8\nMatch final host real.test\n User late\nMatch canonical\n IdentityFile c"},
		"proxies":   {"config", "Host web\n ProxyJump none\nHost db\n ProxyCommand none\nHost *\n ProxyJump a@b:2,c\n ProxyCommand nc"},
		"user":      {"config", "Host web\n User ${ACCOUNT}-%h-%p\nHost db\n User 100%%\nMatch user ops*\n Port 5"},
		"fractions": {"config", "Host web\n ConnectTimeout 1.5\nHost *\n ConnectTimeout 1m2.75s\n ServerAliveInterval .5"},
		"trust":     {"config", "RevokedHostKeys /a /b\nRevokedHostKeys /c\nKnownHostsCommand /bin/keys \"%H\" %t"},
		"session": {"config", "Match sessiontype shell\n User wrong\nMatch sessiontype exec,none\n Port 5\nMatch command \"\"\n User wrong\n" +
			"Match command castoff\n ConnectTimeout 3\nMatch tagged *\n User wrong\nMatch tagged \"\"\n IdentityFile untagged"},
		"session through ssh": {"config", "Match version OpenSSH_1* sessiontype exec\n Port 5\n User ${ACCOUNT}\nMatch all\n Port 6"},
		"service":             {"config", "Host web\n Port https\nHost db\n Port ssh"},
		"not final":           {"config", "Host web\n HostName real.test\nMatch !final\n Port 5\nHost real.test\n User wrong"},
		"aliases":             {"config", "IdentityFile2 old"},
		"canonical":           {"config", "CanonicalizeHostname yes\nHost web db\n HostName 127.0.0.1\nHost *\n HostName 127.0.0.2\nHost 127.0.0.1\n Port 8\n IdentityFile \"x y\""},
	} {
		t.Run(name, func(t *testing.T) {
			file := files(t, pairs...)
			for _, host := range []string{"web", "WEB", "db", "127.0.0.1"} {
				agree(t, file, host)
			}
			agree(t, file, "web", "-o", "User me", "-o", "Port=2", "-o", "ConnectTimeout=9", "-o", "IdentityFile \"p q\"", "-o", "ProxyJump=gate")
		})
	}
}

func TestRandomConfigsAgreeWithSSH(t *testing.T) {
	lines := strings.Split("Host a|Host b c|Host *|Host ?|Host !a *|Host a.x|Host *.x|Match all|Match final|Match final host a.x|"+
		"Match host b,c|Match !host *.x user u|Match originalhost *,!b|Match !user v|HostName b|HostName %h.x|User u|User v|"+
		"Port 1|Port 2|IdentityFile x|IdentityFile y|IdentityFile z|HostKeyAlias k|ServerAliveInterval 2m|"+
		"ProxyJump none|ProxyJump gate|ProxyCommand none|ProxyCommand nc|Include DIR/inner|Include DIR/inner", "|")
	random := rand.New(rand.NewPCG(1, 2))
	text := func() (text string) {
		for range 14 {
			text += lines[random.IntN(len(lines))] + "\n"
		}
		return text
	}
	for range 50 {
		file := files(t, "config", text(), "inner", strings.ReplaceAll(text(), "inner", "missing"))
		agree(t, file, "a")
		agree(t, file, "b")
	}
}
