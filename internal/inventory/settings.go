package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

var (
	connections = map[string]string{
		"ssh": "ssh", "smart": "ssh", "paramiko": "ssh", "paramiko_ssh": "ssh", "winrm": "winrm", "psrp": "psrp", "local": "local",
	}
	shells      = map[string]string{"sh": "unix", "bash": "unix", "csh": "unix", "fish": "unix", "powershell": "windows", "cmd": "windows"}
	schemes     = map[string]string{"http": string(WinRM), "https": string(WinRMS)}
	validations = map[string]string{"ignore": "ignore", "validate": "validate"}
	winrmAuths  = map[string]string{
		"ntlm": "ntlm", "negotiate": "ntlm", "kerberos": "kerberos", "certificate": "certificate",
		"basic": "basic", "plaintext": "basic", "ssl": "ssl",
	}
)

func (r *resolver) host() Host {
	e := r.entry
	h := Host{Name: e.name, Transport: e.transport, Address: e.address, Port: e.port, User: e.user}
	plugin := "ssh"
	switch {
	case h.Transport == "":
		plugin = cmp.Or(r.choice(required, connections, "ssh, winrm, psrp or local", "ansible_connection"), plugin)
	case h.Transport != SSH:
		plugin = "winrm"
	}
	h.SudoPassword = Secret(r.get(SettingSudoPassword, "ansible_become_password", "ansible_become_pass", "ansible_sudo_pass").text)
	if plugin == "local" {
		return Host{Name: h.Name, Transport: Local, Address: cmp.Or(h.Address, h.Name), SudoPassword: h.SudoPassword}
	}
	r.endpoint(&h, "ansible_"+plugin)
	if plugin == "ssh" {
		r.ssh(&h)
	} else {
		r.winrm(&h, plugin)
	}
	return h
}

// endpoint sets what the host's name or row did not say. The ansible_ssh_
// names are also the old general ones, and Windows inventories still have them.
func (r *resolver) endpoint(h *Host, prefix string) {
	if !r.entry.alias {
		if v := r.get(required, "ansible_host", "ansible_ssh_host", prefix+"_host"); v.text != "" {
			t, err := splitTarget(v.text)
			if err == nil && t.transport != "" {
				err = errors.New("it cannot have a scheme; set ansible_connection")
			}
			if err != nil {
				r.fail(required, v, err)
			}
			h.Address, h.User, h.Port = t.address, cmp.Or(h.User, t.user), cmp.Or(h.Port, t.port)
		}
	}
	if h.Address == "" && r.err == nil {
		_, err := parseTarget(h.Name)
		r.err = hinted{r.entry.at.wrap(err), "correct the name, or give its address with ansible_host"}
	}
	if h.Port == 0 {
		if v := r.get(required, "ansible_port", "ansible_ssh_port", prefix+"_port"); v.text != "" {
			var err error
			if h.Port, err = parsePortValue(v.text); err != nil {
				r.fail(required, v, err)
			}
		}
	}
	if h.User == "" {
		v := r.get(SettingUser, "ansible_user", "ansible_ssh_user", prefix+"_user")
		if err := checkUser(v.text, prefix == "ansible_ssh"); err != nil {
			r.fail(SettingUser, v, err)
		} else {
			h.User = v.text
		}
	} else if err := checkUser(h.User, prefix == "ansible_ssh"); err != nil && r.err == nil {
		r.err = r.entry.at.errorf("the user of %s cannot be used: %w", show(h.Name), err)
	}
}

func checkUser(user string, overSSH bool) error {
	if user == "" {
		return nil
	}
	if strings.Contains(user, " #") || strings.Contains(user, " ;") {
		return errors.New("it ends in what looks like a comment")
	}
	// As in OpenSSH, since a user can reach a shell, as the %r of a ProxyCommand.
	if i := strings.IndexAny(user, "'`\";&<>|(){}"); i >= 0 && (overSSH || isTemplate(user)) {
		return fmt.Errorf("a user's name cannot hold %q", user[i])
	}
	return checkName(user)
}

func (r *resolver) winrm(h *Host, plugin string) {
	pick := func(winrm, psrp string) string {
		if plugin == "psrp" {
			return "ansible_psrp_" + psrp
		}
		return "ansible_winrm_" + winrm
	}
	if h.Transport == "" {
		h.Transport = Transport(r.choice(required, schemes, "http or https", pick("scheme", "protocol")))
	}
	if h.Transport == "" {
		if h.Transport = WinRMS; h.Port == 5985 {
			h.Transport = WinRM
		}
	}
	h.OS = "windows"
	h.ClientCert = r.path(SettingKey, pick("cert_pem", "certificate_pem"))
	h.ClientKey = r.path(SettingKey, pick("cert_key_pem", "certificate_key_pem"))
	h.WinRMAuth = r.choice(SettingWinRMAuth, winrmAuths, "ntlm, basic, kerberos or certificate", pick("transport", "auth"))
	if h.WinRMAuth == "ssl" {
		if h.WinRMAuth = "basic"; h.ClientCert != "" {
			h.WinRMAuth = "certificate"
		}
	}
	if h.WinRMAuth != "certificate" {
		h.Password = Secret(r.get(SettingPassword, "ansible_ssh_pass", "ansible_password", "ansible_winrm_pass", "ansible_winrm_password").text)
	}
	if path := r.get(SettingWinRMPath, pick("path", "path")).text; path != "" {
		h.WinRMPath = "/" + strings.TrimPrefix(path, "/")
	}
	if h.Transport == WinRMS {
		h.Insecure = r.choice(SettingInsecure, validations, "validate or ignore", pick("server_cert_validation", "cert_validation")) == "ignore"
		if !h.Insecure {
			h.CACert = r.path(SettingCACert, pick("ca_trust_path", "cert_trust_path"), pick("ca_trust_path", "ca_cert"))
		}
	}
}
