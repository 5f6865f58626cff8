package inventory

import "strings"

// plugin is where one of Ansible's connection plugins finds a login. Each list
// is weakest first, and a later name wins at whatever level it is set.
type plugin struct {
	name                                       string
	host, port, user, password, key, hostCheck []string
	// proxy is a ProxyCommand.
	proxy []string
}

var (
	sshPlugin = &plugin{
		name:     "ssh",
		host:     strings.Fields("ansible_host ansible_ssh_host"),
		port:     strings.Fields("defaults.remote_port ANSIBLE_REMOTE_PORT ansible_port ansible_ssh_port"),
		user:     strings.Fields("defaults.remote_user ANSIBLE_REMOTE_USER ansible_user ansible_ssh_user"),
		password: strings.Fields("ansible_password ansible_ssh_pass ansible_ssh_password"),
		key:      strings.Fields("defaults.private_key_file ANSIBLE_PRIVATE_KEY_FILE ansible_private_key_file ansible_ssh_private_key_file"),
		hostCheck: strings.Fields(`defaults.host_key_checking ssh_connection.host_key_checking ANSIBLE_HOST_KEY_CHECKING ANSIBLE_SSH_HOST_KEY_CHECKING
			ansible_host_key_checking ansible_ssh_host_key_checking`),
	}
	// The general user and key reach paramiko as defaults of Ansible's flags, and so outrank its own.
	paramikoPlugin = &plugin{
		name: "paramiko",
		host: strings.Fields("ansible_host ansible_ssh_host ansible_paramiko_host"),
		port: strings.Fields(`defaults.remote_port paramiko_connection.remote_port ANSIBLE_REMOTE_PORT ANSIBLE_REMOTE_PARAMIKO_PORT
			ansible_port ansible_ssh_port ansible_paramiko_port`),
		user: strings.Fields(`paramiko_connection.remote_user ANSIBLE_PARAMIKO_REMOTE_USER defaults.remote_user ANSIBLE_REMOTE_USER
			ansible_user ansible_ssh_user ansible_paramiko_user`),
		password: strings.Fields("ansible_password ansible_ssh_pass ansible_ssh_password ansible_paramiko_pass ansible_paramiko_password"),
		key: strings.Fields(`paramiko_connection.private_key_file ANSIBLE_PARAMIKO_PRIVATE_KEY_FILE defaults.private_key_file ANSIBLE_PRIVATE_KEY_FILE
			ansible_private_key_file ansible_ssh_private_key_file ansible_paramiko_private_key_file`),
		hostCheck: strings.Fields(`defaults.host_key_checking paramiko_connection.host_key_checking ANSIBLE_HOST_KEY_CHECKING ANSIBLE_SSH_HOST_KEY_CHECKING
			ANSIBLE_PARAMIKO_HOST_KEY_CHECKING ansible_host_key_checking ansible_ssh_host_key_checking ansible_paramiko_host_key_checking`),
		proxy: strings.Fields("paramiko_connection.proxy_command ANSIBLE_PARAMIKO_PROXY_COMMAND ansible_paramiko_proxy_command"),
	}
	winrmPlugin = windowsPlugin("winrm")
	psrpPlugin  = windowsPlugin("psrp")
	localPlugin = &plugin{name: "local"}

	plugins = map[string]*plugin{
		"ssh": sshPlugin, "smart": sshPlugin, "paramiko": paramikoPlugin, "paramiko_ssh": paramikoPlugin,
		"winrm": winrmPlugin, "psrp": psrpPlugin, "local": localPlugin,
	}

	// sshArgNames is in the order of Ansible's command line.
	sshArgNames = [3][]string{
		strings.Fields("ssh_connection.ssh_args ANSIBLE_SSH_ARGS ansible_ssh_args"),
		strings.Fields("ssh_connection.ssh_common_args ANSIBLE_SSH_COMMON_ARGS ansible_ssh_common_args"),
		strings.Fields("ssh_connection.ssh_extra_args ANSIBLE_SSH_EXTRA_ARGS ansible_ssh_extra_args"),
	}
	connection   = strings.Fields("defaults.transport ANSIBLE_TRANSPORT ansible_connection")
	sudoPassword = strings.Fields("ansible_become_password ansible_become_pass ansible_sudo_pass")
)

// Of the ansible_ssh_ names, only the password's reaches Windows.
func windowsPlugin(name string) *plugin {
	own := "ansible_" + name
	return &plugin{
		name:     name,
		host:     []string{"ansible_host", own + "_host"},
		port:     []string{"ansible_port", own + "_port"},
		user:     []string{"defaults.remote_user", "ANSIBLE_REMOTE_USER", "ansible_user", own + "_user"},
		password: []string{"ansible_ssh_pass", "ansible_password", "ansible_winrm_pass", "ansible_winrm_password"},
	}
}

func (p *plugin) isSSH() bool { return p == sshPlugin || p == paramikoPlugin }
