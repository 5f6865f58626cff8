package inventory

import (
	"cmp"
	"errors"
	"strings"

	"github.com/castoff-cli/castoff/internal/fault"
)

var (
	shells      = map[string]string{"sh": "unix", "bash": "unix", "csh": "unix", "fish": "unix", "powershell": "windows", "cmd": "windows"}
	schemes     = map[string]string{"http": string(WinRM), "https": string(WinRMS)}
	validations = map[string]string{"ignore": "ignore", "validate": "validate"}
	winrmAuths  = map[string]string{
		"ntlm": "ntlm", "negotiate": "ntlm", "kerberos": "kerberos", "certificate": "certificate",
		"basic": "basic", "plaintext": "basic", "ssl": "ssl",
	}
)

// host applies the entry's variables, and Ansible's settings if it is from one of Ansible's inventories.
func (r *resolver) host(settings config) Host {
	e := r.entry
	if r.settings = nil; e.inAnsible {
		r.settings = settings
	}
	h := Host{Name: e.name, Transport: e.transport, Address: e.address, Port: e.port, User: e.user}
	p := sshPlugin
	switch {
	case h.Transport == "":
		p = cmp.Or(choice(r, required, plugins, "ssh, winrm, psrp or local", connection...), p)
	case h.Transport != SSH:
		p = winrmPlugin
	}
	switch {
	case p == localPlugin:
		h = Host{Name: h.Name, Transport: Local, Address: cmp.Or(h.Address, h.Name)}
	case p.isSSH():
		r.endpoint(&h, p)
		r.ssh(&h, p)
	default:
		r.endpoint(&h, p)
		r.winrm(&h, p)
	}
	h.SudoPassword, h.SudoPasswordError = r.secret(SettingSudoPassword, sudoPassword)
	r.checkUnapplied(&h, p)
	if e.inList && !e.inAnsible {
		r.settings = settings
		r.checkPlainList(&h)
	}
	if r.query.CheckAccount {
		r.checkAccount(&h)
	}
	return h
}

// endpoint sets what the host's name or row did not say.
func (r *resolver) endpoint(h *Host, p *plugin) {
	var given variable
	if !r.entry.alias {
		given, _ = r.lookup(required, p.host)
		if v := r.get(required, p.host...); v.text != "" {
			t, err := splitTarget(v.text)
			if err == nil && t.transport != "" {
				err = errors.New("it cannot have a scheme; set ansible_connection")
			}
			if err != nil {
				r.fail(required, v, err)
			}
			h.Address, h.User, h.Port = t.address, cmp.Or(h.User, t.user), cmp.Or(h.Port, t.port)
		} else if v.kind != null {
			given = variable{}
		}
	}
	if h.Address == "" && given.kind == null {
		_, err := parseTarget(h.Name)
		r.refusal.add(fault.WithHint(r.entry.at.wrap(err), "correct the name, or give its address with ansible_host"))
	}
	if h.Port == 0 {
		if v := r.get(required, p.port...); v.text != "" {
			var err error
			if h.Port, err = parsePortValue(v.text); err != nil {
				r.fail(required, v, err)
			}
		}
	}
	if h.User == "" {
		v := r.get(SettingUser, p.user...)
		if err := checkUser(v.text, p.isSSH()); err != nil {
			r.fail(SettingUser, v, err)
		} else {
			h.User = v.text
		}
	} else if err := checkUser(h.User, p.isSSH()); err != nil {
		r.refusal.add(r.entry.at.errorf("the user of %s cannot be used: %w", show(h.Name), err))
	}
}

func (r *resolver) winrm(h *Host, p *plugin) {
	pick := func(winrm, psrp string) string {
		if p == psrpPlugin {
			return "ansible_psrp_" + psrp
		}
		return "ansible_winrm_" + winrm
	}
	if h.Transport == "" {
		h.Transport = Transport(choice(r, required, schemes, "http or https", pick("scheme", "protocol")))
	}
	if h.Transport == "" {
		if h.Transport = WinRMS; h.Port == 5985 {
			h.Transport = WinRM
		}
	}
	h.OS = "windows"
	h.ClientCert = r.path(SettingKey, pick("cert_pem", "certificate_pem"))
	h.ClientKey = r.path(SettingKey, pick("cert_key_pem", "certificate_key_pem"))
	h.WinRMAuth = choice(r, SettingWinRMAuth, winrmAuths, "ntlm, basic, kerberos or certificate", pick("transport", "auth"))
	if h.WinRMAuth == "ssl" {
		if h.WinRMAuth = "basic"; h.ClientCert != "" {
			h.WinRMAuth = "certificate"
		}
	}
	if h.WinRMAuth != "certificate" {
		h.Password, h.PasswordError = r.secret(SettingPassword, p.password)
	}
	if path := r.get(SettingWinRMPath, pick("path", "path")).text; path != "" {
		h.WinRMPath = "/" + strings.TrimPrefix(path, "/")
	}
	if h.Transport == WinRMS {
		h.Insecure = choice(r, SettingInsecure, validations, "validate or ignore", pick("server_cert_validation", "cert_validation")) == "ignore"
		if !h.Insecure {
			h.CACert = r.path(SettingCACert, pick("ca_trust_path", "cert_trust_path"), pick("ca_trust_path", "ca_cert"))
		}
	}
}
