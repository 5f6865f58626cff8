package fleet

import (
	"cmp"
	"context"

	"github.com/castoff-cli/castoff/internal/fault"
	"github.com/castoff-cli/castoff/internal/inventory"
	"github.com/castoff-cli/castoff/launcher"
	"github.com/castoff-cli/castoff/transport"
	"github.com/castoff-cli/castoff/transport/local"
	"github.com/castoff-cli/castoff/transport/ssh"
)

// open makes a member's host. It connects to nothing, and may be called from many goroutines.
func (c *Client) open(h *inventory.Host, dialer transport.Dialer) (_ *launcher.Host, err error) {
	if dialer == nil {
		if dialer, err = c.dialer(*h); err != nil {
			return nil, err
		}
	}
	o := &c.config
	return &launcher.Host{
		Name: h.Name, Env: h.Env(), Dialer: dialer,
		OS: cmp.Or(transport.OS(h.OS), o.OS), Dir: o.Dir, Sudo: o.Sudo, As: o.As, WaitForHost: o.WaitForHost,
		SudoPassword: c.secret(cmp.Or(string(h.SudoPassword), o.SudoPassword), h.SudoPasswordError, "sudo password: "),
		OnWarning:    func(text string) { o.Warn(h.Name, text) }, OnDebug: o.log(h.Name),
	}, nil
}

func (c *Client) dialer(h inventory.Host) (dialer transport.Dialer, err error) {
	switch h.Transport {
	case inventory.Local:
		dialer = local.Dialer{}
	case inventory.SSH:
		if dialer, err = c.sshHost(h); h.PasswordError != nil && c.config.Prompt == nil {
			dialer = withoutPassword{dialer, h.PasswordError}
		}
	default:
		dialer, err = c.winrmHost(h)
	}
	if err != nil {
		return nil, fault.Rename(err, configFields)
	}
	return dialer, nil
}

// Endpoint says where the settings of a member from [Client.Select] lead, once
// ssh_config has had its say. This machine has none.
func (m Member) Endpoint() (address string, port int, user string, err error) {
	if m.client == nil {
		return "", 0, "", fault.Fieldf("Host", "the member %q does not come from Select", m.Name)
	}
	c, h := m.client, *m.entry
	switch h.Transport {
	case inventory.WinRM:
		return h.Address, cmp.Or(h.Port, 5985), cmp.Or(h.User, c.config.User), nil
	case inventory.WinRMS:
		return h.Address, cmp.Or(h.Port, 5986), cmp.Or(h.User, c.config.User), nil
	case inventory.SSH:
		var host *ssh.Host
		h.KeyFile = "" // A key has no bearing on that, and need not exist.
		if host, err = c.sshHost(h); err == nil {
			return host.Address(), host.Port(), host.User(), nil
		}
	}
	return "", 0, "", err
}

// secret gives the known secret, or else the user's answer, which is asked for
// once for all hosts. If there can be neither, it gives unreadable, or is nil.
func (c *Client) secret(known string, unreadable error, question string) func(context.Context) (string, error) {
	if known == "" && c.config.Prompt == nil {
		if unreadable == nil {
			return nil
		}
		return func(context.Context) (string, error) { return "", unreadable }
	}
	return func(ctx context.Context) (string, error) {
		if known != "" {
			return known, nil
		}
		c.asking.Lock()
		defer c.asking.Unlock()
		if answer, ok := c.answers.Load(question); ok {
			return answer.(string), nil
		}
		answer, err := c.config.Prompt(ctx, question)
		if err == nil {
			c.answers.Store(question, answer)
		}
		return answer, err
	}
}

func (c *Config) log(host string) func(string) {
	if c.Log == nil {
		return nil
	}
	return func(line string) { c.Log(host, line) }
}

func (c *Client) sshHost(h inventory.Host) (*ssh.Host, error) {
	t := ssh.Target{Host: h.Address, Port: h.Port, User: cmp.Or(h.User, c.config.User), Password: string(h.Password), Jump: c.config.Jump}
	if h.KeyFile != "" {
		t.Keys, t.KeysFrom = []string{h.KeyFile}, h.KeyFrom
	}
	if h.SSHConfig != "" {
		t.Args = []string{"-F", h.SSHConfig}
	}
	for _, option := range h.SSHOptions {
		t.Args = append(t.Args, "-o", option)
	}
	return c.ssh.Host(t)
}
