package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/castoff-cli/castoff/internal/inventory"
	"github.com/castoff-cli/castoff/transport/winrm"
)

// checkWinRMFiles finds a missing file before the first host is called.
func (s *selection) checkWinRMFiles() error {
	for _, file := range [][2]string{{"--ca-cert", s.caCert}, {"--client-cert", s.clientCert}} {
		if _, err := os.Stat(file[1]); file[1] != "" && err != nil {
			return fmt.Errorf("%s: %w", file[0], err)
		}
	}
	if s.caCert != "" && s.insecure {
		return errors.New("--ca-cert and --insecure cannot be used together")
	}
	return nil
}

func (s *selection) winrmHost(h inventory.Host) (*winrm.Dialer, error) {
	c := winrm.Config{
		Host: h.Address, Port: h.Port, HTTPS: h.Transport == inventory.WinRMS,
		Auth: winrm.Auth(cmp.Or(h.WinRMAuth, s.winrmAuth)), User: cmp.Or(h.User, s.user),
		ClientCert: h.ClientCert, ClientKey: h.ClientKey,
		CACert: cmp.Or(h.CACert, s.caCert), Insecure: h.Insecure || s.insecure,
		AllowUnencrypted: s.allowUnencrypted, ConnectTimeout: s.connectTimeout, Log: s.debug(h),
	}
	if c.ClientCert == "" && (c.Auth == "" || c.Auth == winrm.Certificate) {
		c.ClientCert = s.clientCert
	}
	if c.ClientCert != "" && c.ClientKey == "" && len(s.keys) > 0 {
		c.ClientKey = s.keys[0]
	}
	if known := cmp.Or(string(h.Password), s.password); known != "" {
		c.Password = func(context.Context) (string, error) { return known, nil }
	} else if s.canPrompt {
		c.Password = func(ctx context.Context) (string, error) {
			return s.prompts.askOnce(ctx, "WinRM password for "+cmp.Or(c.User, "your account")+": ")
		}
	}
	if h.CACert != "" {
		c.Insecure = h.Insecure
	} else if h.Insecure {
		c.CACert = ""
	}
	if h.WinRMPath != "" && h.WinRMPath != "/wsman" && h.WinRMPath != "wsman" {
		return nil, fmt.Errorf("the inventory puts WinRM at %s, and castoff can use only /wsman", h.WinRMPath)
	}
	if jump := cmp.Or(s.jump, proxyJump(h)); jump != "" && jump != "none" {
		var err error
		if c.Dial, err = s.ssh.Tunnel(jump); err != nil {
			return nil, err
		}
	}
	return winrm.New(c)
}

// proxyJump is the bastions that a host's entry names. A ProxyCommand leads to SSH alone.
func proxyJump(h inventory.Host) string {
	for _, option := range h.SSHOptions {
		if keyword, value, _ := strings.Cut(option, "="); strings.EqualFold(keyword, "ProxyJump") {
			return value
		}
	}
	return ""
}

func winrmPort(h inventory.Host) int {
	if h.Transport == inventory.WinRMS {
		return cmp.Or(h.Port, 5986)
	}
	return cmp.Or(h.Port, 5985)
}
