package sshconfig

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/test/host/need"
)

// keywordsOf finds the keywords of an ssh program. It has no option to list
// them, so it is asked about every word in its own binary. The linker may store
// a word as the end of a longer one.
func keywordsOf(t *testing.T, ssh string) (keywords []string) {
	t.Helper()
	binary, err := os.ReadFile(ssh)
	if err != nil {
		t.Fatal(err)
	}
	candidates := map[string]bool{}
	for _, word := range regexp.MustCompile(`[a-z][a-z0-9]{2,}\x00`).FindAll(binary, -1) {
		for word = word[:len(word)-1]; len(word) >= 3; word = word[1:] {
			candidates[string(word)] = true
		}
	}
	// An open quote keeps a keyword from having any effect. Any other word is reported by name.
	words := slices.Sorted(maps.Keys(candidates))
	out, _ := exec.Command(ssh, "-G", "-F", files(t, "config", strings.Join(words, " \"\n")+" \"\n"), "web").CombinedOutput()
	if !bytes.Contains(out, []byte("terminating")) {
		t.Fatalf("ssh did not read the whole file: %s", out[max(0, len(out)-500):])
	}
	for _, bad := range regexp.MustCompile(`Bad configuration option: (\w+)`).FindAllSubmatch(out, -1) {
		delete(candidates, string(bad[1]))
	}
	return slices.Sorted(maps.Keys(candidates))
}

func TestEveryKeywordHasOneClass(t *testing.T) {
	for _, ssh := range []string{currentSSH(t), need.Program(t, "ssh")} {
		keywords := keywordsOf(t, ssh)
		if len(keywords) < 120 || !slices.Contains(keywords, "user") {
			t.Fatalf("%s has only %q", ssh, keywords)
		}
		for _, keyword := range keywords {
			if s, _ := parseLine(keyword + " x"); s.unknown {
				t.Errorf("%s of %s has no class", keyword, ssh)
			}
		}
	}
	all := slices.Concat(slices.Collect(maps.Keys(used)), harmless,
		slices.Collect(maps.Keys(unsupported)), slices.Collect(maps.Keys(aliases)))
	slices.Sort(all)
	if unique := slices.Compact(slices.Clone(all)); len(unique) != len(all) {
		t.Errorf("%d keywords have two classes", len(all)-len(unique))
	}
}

func TestWhatSSHRejectsIsNamed(t *testing.T) {
	ssh := currentSSH(t)
	// Algorithms are checked only for a selected host, and forwardings and variables are not read.
	unchecked := regexp.MustCompile(`algorithms|keytypes|ciphers|macs|remoteforward|setenv|cnames`)
	for _, keyword := range append(keywordsOf(t, ssh), "nonsense") {
		for _, value := range []string{"yes", "odd"} {
			if unchecked.MatchString(keyword) || slices.Contains(harmless, cmp.Or(aliases[keyword], keyword)) {
				continue
			}
			file := files(t, "config", "Host other\n"+keyword+" "+value)
			out, rejection := exec.Command(ssh, "-G", "-F", file, "web").CombinedOutput()
			s, err := resolve(file, "web")
			if err == nil {
				err = s.CheckKeywords()
			}
			said := fmt.Sprint(err)
			if named := strings.Contains(said, "config:2: "); named != (rejection != nil) {
				t.Errorf("%s %s: castoff says %s; ssh says %v: %.200s", keyword, value, said, rejection, out)
			}
		}
	}
}

// warnings has what is refused, too.
func warnings(t *testing.T, file, host string, args ...string) (texts []string) {
	t.Helper()
	s, err := resolve(file, host, args...)
	if err != nil {
		t.Fatal(err)
	}
	for _, w := range s.Warnings(false) {
		texts = append(texts, w.Text)
	}
	if err := errors.Join(s.CheckKeywords(), s.CheckInterface(), s.CheckRemoteCommand(false)); err != nil {
		texts = append(texts, "refused "+err.Error())
	}
	for i := range texts {
		texts[i] = strings.Replace(texts[i], filepath.Dir(file)+string(filepath.Separator), "", 1)
	}
	return texts
}

func TestWarnings(t *testing.T) {
	t.Setenv("DEPLOY_TOKEN", "secret")
	t.Setenv("PATH", need.CurrentOpenSSH(t))
	for text, want := range map[string]string{
		"Host web\n ForwardAgent yes":                                           "config:2: ForwardAgent is not supported",
		"Host db\n ForwardAgent yes":                                            "",
		"Match command castoff\n ForwardAgent no\nHost *\n ForwardAgent yes":    "",
		"Match final\nHost *\n RemoteForward 80 localhost:80":                   "config:3: RemoteForward is not supported",
		"RemoteForward 80 localhost:80\nClearAllForwardings yes":                "",
		"SetEnv TOKEN=secret":                                                   "config:1: SetEnv is not supported",
		"SetEnv TERM=xterm":                                                     "",
		"SendEnv LANG\nSendEnv DEPLOY_*":                                        "config:2: SendEnv is not supported",
		"SendEnv DEPLOY_TOKEN\nSendEnv -DEPLOY_*":                               "",
		"SendEnv NOT_SET_ANYWHERE":                                              "",
		"LocalCommand true":                                                     "",
		"LocalCommand true\nPermitLocalCommand yes":                             "config:1: LocalCommand is not supported",
		"VerifyHostKeyDNS ask":                                                  "config:1: VerifyHostKeyDNS is not supported",
		"SmartcardDevice /lib/token.so":                                         "config:1: SmartcardDevice is not supported",
		"Host db\n Usr ops":                                                     `refused config:2: "Usr" is not a keyword`,
		"#Castoff:  ignore\r\nFutureThing yes\r\n":                              "",
		"# castoff: ignore\nForwardAgent yes":                                   "",
		"# castoff: ignore\nPort 2\nRemoteCommand sudo -i":                      "refused config:3: RemoteCommand",
		"Match command castoff\n RemoteCommand none\nHost *\n RemoteCommand su": "",
		"BindInterface tun0":                                                    "refused config:1: BindInterface",
		"BindInterface tun0\nBindAddress 127.0.0.1":                             "",
		"IgnoreUnknown Future*\nFutureThing yes":                                "",
		"Match version *\nHost web\n RemoteCommand sudo -i":                     `refused config:3: RemoteCommand changes to the account "root"`,
		"Match version *\nHost db\n CheckHostIP no\nHost *\n CheckHostIP yes":   "config:5: CheckHostIP is not supported",
		"Include DIR/%h":                                                        "",
	} {
		got := warnings(t, files(t, "config", text), "web")
		if want == "" && len(got) > 0 || want != "" && (len(got) != 1 || !strings.HasPrefix(got[0], want) || strings.Contains(got[0], "secret")) {
			t.Errorf("%q: got %q; want %q", text, got, want)
		}
	}
	got := warnings(t, "none", "web", "-o", "ForwardAgent=yes", "-o", "Usr=ops", "-o", "ControlMaster=auto")
	if len(got) != 2 || !strings.HasPrefix(got[1], `refused ssh options: "Usr"`) || !strings.HasPrefix(got[0], "ssh options: ForwardAgent") {
		t.Errorf("got %q", got)
	}
}

func TestWhereARemoteCommandLeads(t *testing.T) {
	const anywhere = "?"
	for want, lines := range map[string][]string{
		"": {
			"tmux new -A", "tmux new-session -A -s main", "tmux -u -CC new -As docker", "tmux attach -t %r 2>/dev/null || tmux new -s %r", "tmux a",
			"screen -dRR", "screen -xRR work", "screen -D -R", "zellij attach -c main", "byobu", "/usr/bin/zsh -l", "exec $SHELL -l", `exec "${SHELL:-/bin/sh}" --login`,
			`cd "/srv/my app" && exec bash -l`, `bash -lc 'tmux attach || tmux new'`, "export TERM=xterm; source ~/venv/bin/activate; fish", "pwsh.exe -NoLogo",
			"if command -v tmux >/dev/null 2>&1; then tmux new -A; else bash; fi", "exec $(which zsh)",
		},
		"app": {
			"sudo -iu app", "sudo -u app -i", "sudo --user=app -H bash", "sudo su - app", "su app -c 'tmux new -A'", "doas -u app zsh",
			"cd /srv; exec /usr/bin/sudo -iuapp", `tmux new -A -s main "sudo -iu app"`, "bash -c 'sudo -iu app'",
		},
		"root": {"sudo -i", "sudo -s", "sudo su -", "su", "screen -S x sudo bash", "tmux new -A sudo -i"},
		anywhere: {
			"ssh inner", "docker exec -it app sh", "sudo docker exec -it app sh", "kubectl exec -it pod -- bash", "chroot /mnt", "wsl", "./enter.sh", "bash enter.sh",
			"tmux new -A ssh inner", "su -c 'docker exec app'", "cd $(ssh inner pwd)", "tmux attach || ssh inner", "env A=1 machinectl shell app@", "sudo -R /mnt -i",
		},
	} {
		for _, line := range lines {
			got, understood := accountAfter(line)
			if !understood {
				got = anywhere
			}
			if got != want {
				t.Errorf("%s: got %q; want %q", line, got, want)
			}
		}
	}
}

func TestStockFilesCauseNoWarning(t *testing.T) {
	for _, name := range []string{"LANG", "LC_ALL", "LANGUAGE", "XMODIFIERS", "COLORTERM", "NO_COLOR"} {
		t.Setenv(name, "set")
	}
	const systemd = "Host unix/* vsock/* machine/*\n ProxyCommand /usr/lib/systemd/systemd-ssh-proxy %h %p\n ProxyUseFdpass yes\n CheckHostIP no\n"
	const policy = "Ciphers aes256-gcm@openssh.com,aes256-ctr\nMACs hmac-sha2-256-etm@openssh.com\nGSSAPIKexAlgorithms gss-curve25519-sha256-\n" +
		"KexAlgorithms curve25519-sha256\nPubkeyAcceptedAlgorithms ssh-ed25519,rsa-sha2-512\nHostbasedAcceptedAlgorithms ssh-ed25519\n" +
		"CASignatureAlgorithms ssh-ed25519,rsa-sha2-512\n"
	// But for OpenSSH's own, these have each system's keywords, with shorter lists of algorithms.
	for system, file := range map[string]string{
		"OpenSSH": filepath.Join(need.CurrentOpenSSH(t), "..", "etc", "ssh_config"),
		"Debian": files(t, "config", "Include DIR/*.conf\nHost *\n SendEnv LANG LC_* COLORTERM NO_COLOR\n HashKnownHosts yes\n GSSAPIAuthentication yes",
			"systemd.conf", systemd),
		"Fedora": files(t, "config", "Include DIR/*.conf", "20.conf", systemd, "policy", policy+"RequiredRSASize 2048",
			"50.conf", "Match final all\n Include DIR/policy\n GSSAPIAuthentication yes\n ForwardX11Trusted yes"),
		"RHEL 8": files(t, "config", "Match final all\n Include DIR/policy\n GSSAPIAuthentication yes\n ForwardX11Trusted yes\n"+
			" SendEnv LANG LC_CTYPE LC_NUMERIC\n SendEnv LC_IDENTIFICATION LC_ALL LANGUAGE\n SendEnv XMODIFIERS",
			"policy", strings.ReplaceAll(policy, "AcceptedAlgorithms ssh-ed25519,", "AcceptedKeyTypes ssh-ed25519,")),
		"macOS": files(t, "config", "Include DIR/*.conf\nHost *\n SendEnv LANG LC_*", "100.conf", "Host *\n Include DIR/crypto",
			"crypto", "Ciphers ^aes128-gcm@openssh.com\nKexAlgorithms ^ecdh-sha2-nistp256\nMACs ^hmac-sha2-256\nPubkeyAcceptedAlgorithms ^ecdsa-sha2-nistp256"),
	} {
		if got := warnings(t, file, "web"); got != nil {
			t.Errorf("%s: %q", system, got)
		}
	}
}

func TestHostsThatSSHRefusesAreRefused(t *testing.T) {
	ssh := currentSSH(t)
	t.Setenv("PATH", filepath.Dir(ssh))
	for text, want := range map[string]string{
		"Host web\n RefuseConnection \"use web-2\"":                             `config:2: RefuseConnection: "use web-2"`,
		"Host web\n HostName old\nMatch final host old\n RefuseConnection gone": `config:4: RefuseConnection: "gone"`,
		"Match version * host web\n RefuseConnection gone":                      "line 2: RefuseConnection: gone",
		"Host web\n User ${NOT_SET_ANYWHERE}":                                   "config:2: User: expand",
		"Host web\n User a%r":                                                   "config:2: User: %r and %C",
	} {
		file := files(t, "config", text)
		if _, err := resolve(file, "web"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v; want %q", text, err, want)
		}
		if exec.Command(ssh, "-G", "-F", file, "web").Run() == nil {
			t.Errorf("%q: ssh does not refuse", text)
		}
		agree(t, file, "db")
	}
}
