package inventory

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestConnectionVariables(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	const winrm, psrp = "ansible_connection=winrm ", "ansible_connection=psrp "
	for vars, want := range map[string]Host{
		"ansible_ssh_user=old ansible_user=new ansible_ssh_port=23":     {Transport: SSH, User: "old", Port: 23},
		"ansible_password=' p ' ansible_become_pass=s":                  {Transport: SSH, Password: " p ", SudoPassword: "s"},
		"ansible_ssh_private_key_file=~/k ansible_shell_type=cmd":       {Transport: SSH, KeyFile: filepath.Join(home, "k"), KeyFrom: "standard input:1", OS: "windows"},
		"ansible_connection=ansible.builtin.local ansible_user='{{x}}'": {Transport: Local},
		`ansible_ssh_common_args='-o ProxyCommand="ssh -W %h:%p -q j" -CF conf'`: {
			Transport: SSH, SSHConfig: "conf", SSHOptions: []string{"ProxyCommand=ssh -W %h:%p -q j"},
		},
		`ansible_ssh_extra_args='-Ja,b -p 23 -l u -o "Foo bar" -L 1:x:2' ansible_host_key_checking=False ansible_ssh_args='-i "a b"'`: {
			Transport: SSH, Port: 23, User: "u", SSHOptions: []string{`IdentityFile="a b"`, "StrictHostKeyChecking=no", "ProxyJump=a,b", "Foo=bar"},
		},
		`ansible_user=u ansible_port=23 ansible_ssh_args='-l first -o Port=24 -4Cb 127.0.0.1'`: {
			Transport: SSH, Port: 24, User: "first", SSHOptions: []string{"AddressFamily=inet", "BindAddress=127.0.0.1"},
		},
		"ansible_ssh_common_args='-aXK -R 80:a:81'": {
			Transport: SSH, SSHOptions: []string{"ForwardAgent=no", "ForwardX11=yes", "GSSAPIDelegateCredentials=yes", "GSSAPIAuthentication=yes", "RemoteForward=80:a:81"},
		},
		`ansible_connection=paramiko ansible_paramiko_proxy_command="nc 'a b' %p"`: {Transport: SSH, SSHOptions: []string{"ProxyCommand=nc 'a b' %p"}},
		winrm:                       {Transport: WinRMS, OS: "windows"},
		winrm + "ansible_port=5985": {Transport: WinRM, OS: "windows", Port: 5985},
		winrm + "ansible_winrm_scheme=http ansible_winrm_transport=credssp,ntlm ansible_winrm_password=p": {
			Transport: WinRM, OS: "windows", WinRMAuth: "ntlm", Password: "p",
		},
		winrm + "ansible_winrm_server_cert_validation=ignore ansible_winrm_transport=ssl ansible_winrm_path=x": {
			Transport: WinRMS, OS: "windows", Insecure: true, WinRMAuth: "basic", WinRMPath: "/x",
		},
		winrm + "ansible_winrm_transport=certificate ansible_winrm_cert_pem=c ansible_winrm_cert_key_pem=k ansible_winrm_ca_trust_path=ca": {
			Transport: WinRMS, OS: "windows", WinRMAuth: "certificate", ClientCert: "c", ClientKey: "k", CACert: "ca",
		},
		psrp + "ansible_psrp_protocol=http ansible_psrp_auth=negotiate ansible_psrp_user=u": {
			Transport: WinRM, OS: "windows", WinRMAuth: "ntlm", User: "u",
		},
	} {
		want.Name, want.Address = "a", "a"
		if hosts, err := fromText("a " + vars); err != nil || !reflect.DeepEqual(hosts, []Host{want}) {
			t.Errorf("%s\n got %+v, %v\nwant %+v", vars, hosts, err, want)
		}
	}
}

func TestBadVariables(t *testing.T) {
	for vars, want := range map[string]string{
		"ansible_host={{ ip }}":                                     "template",
		"ansible_host=-oProxyCommand":                               "like an option",
		"ansible_port=ssh":                                          "port",
		"ansible_user=ops # the login":                              "a comment needs a line of its own",
		"ansible_user=`id`":                                         "cannot hold",
		"ANSIBLE_USER=ops":                                          "lower case",
		"ansible_connection=docker":                                 "ssh, winrm, psrp or local",
		"ansible_ssh_common_args=-o":                                "lacks its value",
		"ansible_ssh_common_args=-o ProxyCommand=x y":               "check the quotes",
		`ansible_private_key_file="a\n` + secret + `"`:              "not its content",
		"ansible_winrm_transport=credssp\nansible_connection=winrm": "ntlm, basic",
	} {
		t.Run(vars, func(t *testing.T) {
			text := "good\n[g]\na\n[g:vars]\n" + vars
			hosts, err := fromText(text)
			expectError(t, hosts, err, "standard input:5: ansible_")
			expectError(t, hosts, err, want)
			hosts, err = fromText(text, "good")
			expect(t, hosts, err, "good")
		})
	}
}

func TestUnreadableValuesMatterOnlyWhereNeeded(t *testing.T) {
	write(t, map[string]string{
		"hosts":                  "[g]\na\nb ansible_password=plain\n[locked]\nc\n[h]\nd\n[all:vars]\nansible_python_interpreter={{ x }}\n",
		"group_vars/g/vars.yml":  "---\nother: '{{ x }}'\nansible_become_password: !vault |\n  $ANSIBLE_VAULT;1.1;AES256\n  3031\n",
		"group_vars/g/vault.yml": vaulted,
		"group_vars/locked.yml":  vaulted,
		"group_vars/h.yml":       "ansible_user: '{{ x }}'\nansible_password: !unsafe '{{'\n",
		"host_vars/d":            "ansible_user: ops\n",
		"list.json":              "{\"g\": {\"hosts\": [\"a\"]}, \"_meta\": {\"hostvars\": {\"a\": {\n\"ansible_password\": {\"__ansible_vault\": \"x\"}}}}}",
	})
	var warnings []string
	pick := func(file, limit string, ignore Setting) ([]Host, error) {
		return Select(Query{Files: []string{file}, Limits: []string{limit}, Ignore: ignore | SettingUser, Warn: func(s string) { warnings = append(warnings, s) }})
	}
	hosts, err := pick("hosts", "g", SettingSudoPassword)
	expect(t, hosts, err, "a b")
	if len(warnings) != 1 || !strings.Contains(warnings[0], "vault.yml: an encrypted file") {
		t.Errorf("warnings: %q", warnings)
	}
	hosts, err = pick("hosts", "a", 0)
	expect(t, hosts, err, "a")
	expectError(t, nil, hosts[0].SudoPasswordError, `vars.yml:3: ansible_become_password, for "a": it is encrypted`)
	hosts, err = pick("hosts", "c", SettingsToConnect)
	expectError(t, hosts, err, "locked.yml:1: the file is encrypted")
	hosts, err = pick("list.json", "a", 0)
	expect(t, hosts, err, "a")
	expectError(t, nil, hosts[0].PasswordError, "list.json:2: ansible_password")
	hosts, err = fromText("a ansible_password='{{ " + secret + " }}'")
	expect(t, hosts, err, "a")
	expectError(t, nil, hosts[0].PasswordError, "CASTOFF_PASSWORD")
	hosts, err = pick("hosts", "d", 0)
	if expect(t, hosts, err, "d=ops@d"); err == nil && hosts[0].Password != "{{" {
		t.Error("an !unsafe value was not taken as it is")
	}
}

func TestSettingsInTables(t *testing.T) {
	hosts, err := fromText("Host,OS,Password,Key File,Groups\na,Windows Server 2022,{{p,k,x;y\nb,Darwin,,,x\n", "y")
	want := []Host{{Name: "a", Transport: SSH, Address: "a", OS: "windows", Password: "{{p", KeyFile: "k", KeyFrom: "standard input:2"}}
	if err != nil || !reflect.DeepEqual(hosts, want) {
		t.Errorf("got %+v, %v", hosts, err)
	}
}
