package cli

import (
	"cmp"
	"context"

	"github.com/castoff-cli/castoff/internal/inventory"
	"github.com/castoff-cli/castoff/launcher"
	"github.com/castoff-cli/castoff/transport"
	"github.com/castoff-cli/castoff/transport/local"
	"github.com/castoff-cli/castoff/transport/ssh"
)

// A selection is the chosen hosts and what they share. A host's own user,
// password and system outrank the flags, so that one command serves a mixed fleet.
type selection struct {
	*app
	hosts                  []inventory.Host
	password, sudoPassword string
	canPrompt              bool
	ssh                    *ssh.Client
}

// prepare reads the files that flags name, so that a bad one fails once and early.
func (s *selection) prepare() (err error) {
	s.canPrompt = s.prompts.available()
	o := ssh.Options{
		ConfigFile: s.sshConfig, KnownHosts: s.knownHosts, HostKeyPolicy: s.hostKeyPolicy, HostKeys: s.hostKeys,
		Keys: s.keys, Password: s.password, ConnectTimeout: s.connectTimeout,
	}
	if s.clientCert != "" && len(o.Keys) > 0 {
		o.Keys = o.Keys[1:] // The first is the certificate's.
	}
	if s.canPrompt {
		o.Prompt = s.prompts.ask
	}
	if s.verbose {
		o.Log = func(line string) { s.screen.say(prefixLines("castoff: ", line)) }
	}
	if s.ssh, err = ssh.NewClient(o); err != nil {
		return err
	}
	return s.checkWinRMFiles()
}

func (s *selection) close() {
	if s.ssh != nil {
		_ = s.ssh.Close() // Every result is in.
	}
}

// open makes a host ready to be called. It connects to nothing.
func (s *selection) open(h inventory.Host) (*launcher.Host, error) {
	host := &launcher.Host{
		OS: cmp.Or(transport.OS(h.OS), s.os), Dir: s.dir, Sudo: s.sudo, WaitForHost: s.waitForHost, OnDebug: s.debug(h),
		SudoPassword: func(ctx context.Context) (string, error) {
			if known := cmp.Or(string(h.SudoPassword), s.sudoPassword); known != "" || !s.prompts.available() {
				return known, nil
			}
			return s.prompts.askOnce(ctx, "sudo password: ")
		},
	}
	var err error
	switch h.Transport {
	case inventory.Local:
		host.Dialer = local.Dialer{}
	case inventory.SSH:
		host.Dialer, err = s.sshHost(h)
	default:
		host.Dialer, err = s.winrmHost(h)
	}
	return host, err
}

// debug receives one host's lines for -v. It is nil without that flag.
func (s *selection) debug(h inventory.Host) func(string) {
	if !s.verbose {
		return nil
	}
	return func(line string) { s.screen.say(prefixLines("castoff: "+escape(h.Name)+": ", line)) }
}

func (s *selection) sshHost(h inventory.Host) (*ssh.Host, error) {
	t := ssh.Target{Host: h.Address, Port: h.Port, User: cmp.Or(h.User, s.user), Password: string(h.Password), Jump: s.jump}
	if h.KeyFile != "" {
		t.Keys = []string{h.KeyFile}
	}
	if h.SSHConfig != "" {
		t.Args = []string{"-F", h.SSHConfig}
	}
	for _, option := range h.SSHOptions {
		t.Args = append(t.Args, "-o", option)
	}
	return s.ssh.Host(t)
}

func (s *selection) endpoint(h inventory.Host) endpoint {
	e := endpoint{Host: h.Name, Transport: h.Transport}
	switch h.Transport {
	case inventory.Local:
	case inventory.SSH:
		if host, err := s.sshHost(h); err != nil {
			e.Error, e.Hint = err.Error(), hintOf(err)
		} else {
			e.Address, e.Port, e.User = host.Address(), host.Port(), host.User()
		}
	default:
		e.Address, e.Port, e.User = h.Address, winrmPort(h), cmp.Or(h.User, s.user)
	}
	return e
}
