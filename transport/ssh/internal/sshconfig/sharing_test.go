package sshconfig

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/test/host/need"
)

func TestControlPathExpandsAsTheInstalledSSHDoes(t *testing.T) {
	defer func(was func() bool) { hashesJump = was }(hashesJump)
	t.Setenv("SOCKETS", "/run/sockets")
	for _, ssh := range []string{need.Program(t, "ssh"), currentSSH(t)} {
		t.Setenv("PATH", filepath.Dir(ssh))
		hashesJump = probeJump
		tokens := "${SOCKETS}/%C-%%C-%h-%i-%k-%L-%l-%n-%p-%r-%u"
		if hashesJump() {
			tokens += "-%j"
		}
		for _, lines := range []string{
			"", "HostName Web.Example.Test\nUser ops\nPort 2222\nHostKeyAlias pool", "ProxyJump none", "ProxyJump a,ops@gate:2200", "ProxyJump [::1]:22", "ProxyCommand relay",
		} {
			file := files(t, "config", lines+"\nControlPath "+tokens)
			s, err := resolve(file, "Web")
			if err != nil {
				t.Fatal(err)
			}
			out, err := exec.Command(ssh, "-G", "-F", file, "Web").Output()
			_, want, _ := strings.Cut(string(out), "\ncontrolpath ")
			if want, _, _ = strings.Cut(want, "\n"); err != nil || s.ControlPath(Overrides{}) != want {
				t.Errorf("%s, %q: got %s; want %s (%v)", ssh, lines, s.ControlPath(Overrides{}), want, err)
			}
		}
	}
}
