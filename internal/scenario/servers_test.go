//go:build unix

package scenario

import (
	"os"
	"testing"

	"github.com/castoff-cli/castoff/internal/testhost/sshd"
	"github.com/castoff-cli/castoff/internal/testhost/windows"
	"github.com/castoff-cli/castoff/internal/testhost/windows/wsman"
)

func openSSHHost(t *testing.T) *host {
	config := sshd.Config{Home: scratch(t), Lines: []string{"MaxStartups 100"}}
	if os.Geteuid() == 0 {
		config.Shell = "/bin/sh"
	}
	s := sshd.OpenSSH(t, config)
	return sshHost(t, s.User, s.Addr, s.KeyFile, s.Home)
}

func dropbearHost(t *testing.T) *host {
	s := sshd.Dropbear(t, sshd.Config{Home: scratch(t), Shell: "/bin/sh"})
	return sshHost(t, s.User, s.Addr, s.KeyFile, s.Home)
}

var windowsTurns = make(chan struct{}, 3)

func windowsSSHHost(t *testing.T) *host {
	return windowsHost(t, windows.Open(t, windows.Options{SpaceInProfile: true}))
}

func winRMHost(t *testing.T) *host {
	l := windows.Open(t, windows.Options{})
	h, s := windowsHost(t, l), l.WinRM(t, wsman.Options{})
	h.addr, h.flags = s.Address, []string{"-H", "winrm://" + s.User + "@" + s.Address, "--connect-timeout", "1m"}
	h.env = append(h.env, "CASTOFF_PASSWORD="+s.Password)
	return h
}

func windowsHost(t *testing.T, l *windows.Login) *host {
	h := sshHost(t, l.User, l.Address, l.KeyFile, l.Profile)
	h.windows, h.seen, h.method, h.turns, h.ask = true, l.Home, "method=breakaway", windowsTurns, h.askByJob
	return h
}
