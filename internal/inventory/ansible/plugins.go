package ansible

import "strings"

// Plugin is where one of Ansible's connection plugins finds a login. Each list
// is weakest first, and a later name wins at whatever level it is set.
type Plugin struct {
	Name                                       string
	Host, Port, User, Password, Key, HostCheck []string
	// Proxy is a ProxyCommand.
	Proxy []string
}

// The connection plugins, by the names that select them, and the settings that they share.
var (
	SSH = &Plugin{
		Name:     "ssh",
		Host:     strings.Fields("ansible_host ansible_ssh_host"),
		Port:     strings.Fields("defaults.remote_port ANSIBLE_REMOTE_PORT ansible_port ansible_ssh_port"),
		User:     strings.Fields("defaults.remote_user ANSIBLE_REMOTE_USER ansible_user ansible_ssh_user"),
		Password: strings.Fields("ansible_password ansible_ssh_pass ansible_ssh_password"),
		Key:      strings.Fields("defaults.private_key_file ANSIBLE_PRIVATE_KEY_FILE ansible_private_key_file ansible_ssh_private_key_file"),
		HostCheck: strings.Fields(`defaults.host_key_checking ssh_connection.host_key_checking ANSIBLE_HOST_KEY_CHECKING ANSIBLE_SSH_HOST_KEY_CHECKING
			ansible_host_key_checking ansible_ssh_host_key_checking`),
	}
	// The general user and key reach paramiko as defaults of Ansible's flags, and so outrank its own.
	paramikoPlugin = &Plugin{
		Name: "paramiko",
		Host: strings.Fields("ansible_host ansible_ssh_host ansible_paramiko_host"),
		Port: strings.Fields(`defaults.remote_port paramiko_connection.remote_port ANSIBLE_REMOTE_PORT ANSIBLE_REMOTE_PARAMIKO_PORT
			ansible_port ansible_ssh_port ansible_paramiko_port`),
		User: strings.Fields(`paramiko_connection.remote_user ANSIBLE_PARAMIKO_REMOTE_USER defaults.remote_user ANSIBLE_REMOTE_USER
			ansible_user ansible_ssh_user ansible_paramiko_user`),
		Password: strings.Fields("ansible_password ansible_ssh_pass ansible_ssh_password ansible_paramiko_pass ansible_paramiko_password"),
		Key: strings.Fields(`paramiko_connection.private_key_file ANSIBLE_PARAMIKO_PRIVATE_KEY_FILE defaults.private_key_file ANSIBLE_PRIVATE_KEY_FILE
			ansible_private_key_file ansible_ssh_private_key_file ansible_paramiko_private_key_file`),
		HostCheck: strings.Fields(`defaults.host_key_checking paramiko_connection.host_key_checking ANSIBLE_HOST_KEY_CHECKING ANSIBLE_SSH_HOST_KEY_CHECKING
			ANSIBLE_PARAMIKO_HOST_KEY_CHECKING ansible_host_key_checking ansible_ssh_host_key_checking ansible_paramiko_host_key_checking`),
		Proxy: strings.Fields("paramiko_connection.proxy_command ANSIBLE_PARAMIKO_PROXY_COMMAND ansible_paramiko_proxy_command"),
	}
	WinRM = windowsPlugin("winrm")
	PSRP  = windowsPlugin("psrp")
	Local = &Plugin{Name: "local"}

	Plugins = map[string]*Plugin{
		"ssh": SSH, "smart": SSH, "paramiko": paramikoPlugin, "paramiko_ssh": paramikoPlugin,
		"winrm": WinRM, "psrp": PSRP, "local": Local,
	}

	PKCS11Names = strings.Fields("ssh_connection.pkcs11_provider ANSIBLE_PKCS11_PROVIDER ansible_ssh_pkcs11_provider")
	// SSHArgNames is in the order of Ansible's command line.
	SSHArgNames = [3][]string{
		strings.Fields("ssh_connection.ssh_args ANSIBLE_SSH_ARGS ansible_ssh_args"),
		strings.Fields("ssh_connection.ssh_common_args ANSIBLE_SSH_COMMON_ARGS ansible_ssh_common_args"),
		strings.Fields("ssh_connection.ssh_extra_args ANSIBLE_SSH_EXTRA_ARGS ansible_ssh_extra_args"),
	}
	Connection   = strings.Fields("defaults.transport ANSIBLE_TRANSPORT ansible_connection")
	SudoPassword = strings.Fields("ansible_become_password ansible_become_pass ansible_sudo_pass")
)

// Of the ansible_ssh_ names, only the password's reaches Windows.
func windowsPlugin(name string) *Plugin {
	own := "ansible_" + name
	return &Plugin{
		Name:     name,
		Host:     []string{"ansible_host", own + "_host"},
		Port:     []string{"ansible_port", own + "_port"},
		User:     []string{"defaults.remote_user", "ANSIBLE_REMOTE_USER", "ansible_user", own + "_user"},
		Password: []string{"ansible_ssh_pass", "ansible_password", "ansible_winrm_pass", "ansible_winrm_password"},
	}
}

// IsSSH reports whether p, which may be nil, connects by SSH.
func (p *Plugin) IsSSH() bool { return p == SSH || p == paramikoPlugin }
