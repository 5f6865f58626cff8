package fleet

import (
	"cmp"
	"fmt"
	"os"

	"github.com/castoff-cli/castoff/internal/fault"
	"github.com/castoff-cli/castoff/internal/inventory"
	"github.com/castoff-cli/castoff/transport/winrm"
)

// checkWinRMFiles finds a missing file before the first host is called.
func (c *Config) checkWinRMFiles() error {
	for _, file := range [][2]string{{"--ca-cert", c.CACert}, {"--client-cert", c.ClientCert}} {
		if _, err := os.Stat(file[1]); file[1] != "" && err != nil {
			return fmt.Errorf("%s: %w", file[0], err)
		}
	}
	if (c.CACert != "" || c.CACertData != nil) && c.Insecure {
		return fault.Fieldf("Insecure", "--ca-cert and --insecure cannot be used together")
	}
	return nil
}

func (c *Client) winrmHost(h inventory.Host) (*winrm.Dialer, error) {
	config := winrm.Config{
		Host: h.Address, Port: h.Port, HTTPS: h.Transport == inventory.WinRMS,
		Auth: cmp.Or(winrm.Auth(h.WinRMAuth), c.config.WinRMAuth), User: cmp.Or(h.User, c.config.User),
		CACertData: c.config.CACertData, ClientCert: h.ClientCert, ClientKey: h.ClientKey,
		CACert: cmp.Or(h.CACert, c.config.CACert), Insecure: h.Insecure || c.config.Insecure,
		AllowUnencrypted: c.config.AllowUnencrypted, NoChannelBinding: c.config.NoChannelBinding, ConnectTimeout: c.config.ConnectTimeout, Log: c.config.log(h.Name),
	}
	if config.ClientCert == "" && (config.Auth == "" || config.Auth == winrm.Certificate) {
		config.ClientCert, config.ClientCertData = c.config.ClientCert, c.config.ClientCertData
		if config.ClientKey == "" {
			config.ClientKeyData = c.config.ClientKeyData
		}
	}
	if config.ClientCert != "" && config.ClientKey == "" && len(c.config.Keys) > 0 {
		config.ClientKey = c.config.Keys[0]
	}
	config.Password = c.secret(cmp.Or(string(h.Password), c.config.Password), h.PasswordError, "WinRM password for "+cmp.Or(config.User, "your account")+": ")
	if h.CACert != "" {
		config.Insecure, config.CACertData = h.Insecure, nil
	} else if h.Insecure {
		config.CACert, config.CACertData = "", nil
	}
	if h.WinRMPath != "" && h.WinRMPath != "/wsman" && h.WinRMPath != "wsman" {
		return nil, fmt.Errorf("the inventory puts WinRM at %s, and castoff can use only /wsman", h.WinRMPath)
	}
	if c.config.Jump != "" && c.config.Jump != "none" {
		var err error
		if config.Dial, err = c.ssh.Tunnel(c.config.Jump); err != nil {
			return nil, fault.Field("Jump", err)
		}
	}
	return winrm.New(config)
}
