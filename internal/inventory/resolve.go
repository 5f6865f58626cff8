package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// required is the Setting of a variable that no Query can ignore.
const required Setting = 0

var hintOfFlag = map[Setting]string{
	SettingUser:         "--user",
	SettingPassword:     "--password-file or CASTOFF_PASSWORD",
	SettingSudoPassword: "CASTOFF_SUDO_PASSWORD",
	SettingKey:          "--key",
	SettingOS:           "--os",
	SettingWinRMAuth:    "--winrm-auth",
	SettingCACert:       "--ca-cert",
}

// resolver turns entries into hosts, one at a time.
type resolver struct {
	ignore  Setting
	sshArgs map[[4]string]sshArgs

	entry *entry
	vars  map[string]variable
	// err is the first error in the variables of entry.
	err error
}

func (c *catalog) resolve(selected []*entry, ignore Setting) ([]Host, error) {
	scopes, err := c.scopes()
	if err != nil {
		return nil, err
	}
	r := resolver{ignore: ignore, vars: map[string]variable{}, sshArgs: map[[4]string]sshArgs{}}
	hosts := make([]Host, len(selected))
	for i, e := range selected {
		if err := cmp.Or(e.problem, scopes.fill(r.vars, e)); err != nil {
			return nil, err
		}
		r.entry = e
		if hosts[i] = r.host(); r.err != nil {
			return nil, r.err
		}
	}
	return hosts, nil
}

// fail records what is wrong with v. It never quotes the value.
func (r *resolver) fail(s Setting, v variable, problem error) {
	if r.err != nil || r.ignore&s != 0 {
		return
	}
	r.err = v.at.errorf("%s, which %s needs: %w", v.name, show(r.entry.name), problem)
	if flag, found := hintOfFlag[s]; found {
		r.err = hinted{r.err, "write a plain value there, or give it with " + flag}
	}
}

// get returns the last of names that is set, as Ansible does, at whatever level.
func (r *resolver) get(s Setting, names ...string) variable {
	for _, name := range slices.Backward(names) {
		v := r.vars[name]
		switch {
		case v.kind == vault || strings.HasPrefix(v.text, vaultMark):
			r.fail(s, v, errors.New("it is encrypted with Ansible Vault, which castoff cannot read"))
		case v.kind >= list:
			r.fail(s, v, errors.New("it is a list, a mapping or a template, not a plain value"))
		case v.kind != literal && isTemplate(v.text):
			r.fail(s, v, errors.New("it is a template, which castoff cannot evaluate"))
		case v.text == "":
			continue
		default:
			return v
		}
		break
	}
	return variable{}
}

func isTemplate(s string) bool {
	return strings.Contains(s, "{{") || strings.Contains(s, "{%") || strings.Contains(s, "{#")
}

// choice maps a variable's value, in any letter case, through choices.
func (r *resolver) choice(s Setting, choices map[string]string, expected string, names ...string) string {
	v := r.get(s, names...)
	if v.text == "" {
		return ""
	}
	// ansible_winrm_transport may list several, to be tried in order.
	for word := range strings.SplitSeq(strings.ToLower(v.text), ",") {
		if chosen, found := choices[strings.TrimPrefix(strings.TrimSpace(word), "ansible.builtin.")]; found {
			return chosen
		}
	}
	r.fail(s, v, fmt.Errorf("castoff takes %s, not %s", expected, show(v.text)))
	return ""
}

func (r *resolver) path(s Setting, names ...string) string {
	v := r.get(s, names...)
	if strings.Contains(v.text, "\n") || isKey(v.text) {
		r.fail(s, v, errors.New("it must be the path of a file, not its content"))
		return ""
	}
	return expandHome(v.text)
}

func expandHome(path string) string {
	if rest, found := strings.CutPrefix(path, "~/"); found {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	return path
}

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
			if h.Port, err = parsePort(v.text); err != nil {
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
		return errors.New("a comment on the same line is part of the value; move it to a line of its own")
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
