package ssh_test

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/fault"
	"github.com/castoff-cli/castoff/internal/test/host/sshd"
	"github.com/castoff-cli/castoff/transport/ssh"
)

func TestLinesThatCannotBeFollowedAreRefusedUntilWaived(t *testing.T) {
	t.Parallel()
	s := sshd.OpenSSH(t, sshd.Config{})
	for text, causes := range map[string][]string{
		"Host web\n RemoteCommand sudo -iu app":                         {":2: RemoteCommand"},
		"CanonicalizeHostname yes\n RemoteCommand docker exec -it c sh": {":2: RemoteCommand"},
		"Hots db\nHost web\n RemoteCommand ssh inner\n ProxyJump gate\nHost gate\n BindInterface lo\n RemoteCommand menu": {
			`:1: "Hots"`, ":3: RemoteCommand", ":6: BindInterface",
		},
	} {
		options := trusting(s.KeyFile)
		options.ConfigFile = tempFile(t, "%s\nHost *\n HostName %s\n Port %d", text, s.Host, s.Port)
		before := strings.Count(s.Log(), "Accepted")
		_, err := newClient(t, options).Host(ssh.Target{Host: "web"})
		wantText(t, err, causes...)
		places := regexp.MustCompile(`the line "(.+)" above (\S+):(\d+)`).FindAllStringSubmatch(fault.Hint(err), -1)
		if len(places) != len(causes) || strings.Count(s.Log(), "Accepted") != before {
			t.Fatalf("%q: the hint is %q, and sshd logged:\n%s", text, fault.Hint(err), s.Log())
		}
		lines := strings.Split(read(t, options.ConfigFile), "\n")
		for _, place := range places {
			n, _ := strconv.Atoi(place[3])
			lines[n-1] = place[1] + "\n" + lines[n-1]
		}
		write(t, places[0][2], strings.Join(lines, "\n"))
		check(t, try(t, options, ssh.Target{Host: "web"}))
	}
}

func TestWhatCannotBeAppliedIsRefusedBeforeAnyDial(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"HostName %r.example.test":                     "file:1: HostName",
		"UserKnownHostsFile ${NOT_SET_ANYWHERE}/known": "file:1: UserKnownHostsFile",
		"RevokedHostKeys /absent/revoked":              "file:1: RevokedHostKeys",
		"RevokedHostKeys " + tempFile(t, "# old\nweb"): "file:2 is not a public key",
		"ProxyCommand relay %z":                        "file:1: ProxyCommand",
		"ProxyCommand relay\nProxyUseFdpass yes":       "file:2: ProxyUseFdpass",
		"Ciphers rot13":                                "file:1: Ciphers",
		"Host web\nProxyJump ssh://[::1]:2":            "file:2: ProxyJump",
	} {
		client, err := ssh.NewClient(ssh.Options{ConfigFile: tempFile(t, "%s", text)})
		if err == nil {
			_, err = client.Host(ssh.Target{Host: "web"})
			check(t, client.Close())
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v; want %q", text, err, want)
		}
	}
}

func TestOrdinaryPersonalLinesNeedNothing(t *testing.T) {
	t.Parallel()
	s := sshd.OpenSSH(t, sshd.Config{})
	options := ssh.Options{Keys: []string{s.KeyFile}, KnownHosts: tempFile(t, "")}
	options.ConfigFile = tempFile(t, "%s", strings.Join(slices.Concat([]string{"Host db", "RemoteCommand sudo -i", "BindInterface tun0", "Host *"}, []string{
		"ControlMaster auto", "ControlPath ~/.ssh/%C", "ControlPersist 10m", "ForwardAgent yes", "LocalForward 5432 localhost:5432", "UseKeychain yes",
		"AddKeysToAgent yes", "SendEnv LANG LC_* PATH", "SetEnv EDITOR=vi", "RequestTTY yes", "RemoteCommand tmux new -A -s main", "IdentityFile ~/.ssh/absent",
	}), "\n"))
	check(t, try(t, options, at(s.Addr)))
}

func TestAChosenAccountSettlesOnlyTheAccount(t *testing.T) {
	t.Parallel()
	target := with(ssh.Target{Host: "web"}, "RemoteCommand sudo -iu app")
	_, err := newClient(t, ssh.Options{}).Host(target)
	if account := hinted(t, err, "--as"); account != "app" {
		t.Errorf("the hint names %q", account)
	}
	chosen := newClient(t, ssh.Options{AccountChosen: true})
	newHost(t, chosen, target)
	_, err = chosen.Host(with(ssh.Target{Host: "web"}, "RemoteCommand sudo ssh inner"))
	wantText(t, err, "another account or machine")
}
