package inventory

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// loginsAgree compares the hosts of file with the logins that the real ansible
// chooses for them. An action plugin reports those, and nothing is dialled.
func loginsAgree(t *testing.T, plugin []byte, file string) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "login.py"), plugin, 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("ANSIBLE_ACTION_PLUGINS", dir)
	out := runAnsible(t, "ansible", "-i", file, "all", "-m", "login")
	type login struct{ Address, Port, User, Password, Key string }
	logins := map[string]login{}
	for _, m := range regexp.MustCompile(`(?ms)^(\S+) \| SUCCESS => (\{.*?^\})`).FindAllStringSubmatch(out, -1) {
		var l login
		if err := json.Unmarshal([]byte(m[2]), &l); err != nil {
			t.Fatal(err)
		}
		logins[m[1]] = l
	}
	hosts, err := Select(Query{Files: []string{file}})
	if err != nil || len(hosts) != len(logins) {
		t.Fatalf("got %d hosts, %v; Ansible has %d", len(hosts), err, len(logins))
	}
	for _, h := range hosts {
		usual := map[Transport]string{SSH: "22", WinRMS: "5986"}[h.Transport]
		got := login{h.Address, cmp.Or(strings.TrimPrefix(fmt.Sprint(h.Port), "0"), usual), h.User, string(h.Password), h.KeyFile}
		if got.Key != "" {
			got.Key, _ = filepath.Abs(got.Key)
		}
		want := logins[h.Name]
		if want.Port = cmp.Or(want.Port, usual); got != want {
			t.Errorf("%s: got %+v, Ansible has %+v", h.Name, got, want)
		}
	}
}

func TestLoginsAgreeWithAnsible(t *testing.T) {
	plugin, err := os.ReadFile("testdata/login.py")
	if err != nil {
		t.Fatal(err)
	}
	// Each host has the variables of one more family than the last, and its own are the weakest.
	var aliases strings.Builder
	for _, connection := range []string{"ssh", "paramiko_ssh", "winrm", "psrp"} {
		fmt.Fprintf(&aliases, "[with_%s:vars]\nansible_connection=%[1]s\n[with_%[1]s]\n%[1]s-bare\n%[1]s-old\n%[1]s-2\n%[1]s-3\n[ssh_]\n%[1]s-old\n", connection)
		fmt.Fprintf(&aliases, "%s-[2:3] ansible_host=own ansible_port=5985 ansible_user=own ansible_password=own ansible_private_key_file=/own\n", connection)
		fmt.Fprintf(&aliases, "[paramiko_]\n%s-3\n[winrm_]\n%[1]s-3\n[psrp_]\n%[1]s-3\n", connection)
	}
	for i, family := range []string{"ssh_", "paramiko_", "winrm_", "psrp_"} {
		fmt.Fprintf(&aliases, "[%s:vars]\nansible_%[1]sport=%d\nansible_%[1]sprivate_key_file=/%[1]s\n", family, 2222+i)
		for _, name := range []string{"host", "user", "pass"} {
			fmt.Fprintf(&aliases, "ansible_%s%s=%[1]s%[2]s\n", family, name)
		}
	}
	const config = "[DEFAULT]\nremote_port: 23\n[defaults]\n# note\nRemote_User = \"ops\" ; note\nprivate_key_file = keys/$ANSIBLE_X\n" +
		"[paramiko_connection]\nremote_user = p\nremote_port = 24\nprivate_key_file = /p\n"

	t.Run("inventory and ansible.cfg", func(t *testing.T) {
		write(t, map[string]string{
			"inventory/hosts": aliases.String() + `[templates]
blank ansible_user='' ansible_port=None
short.example.test ansible_host='{{ inventory_hostname_short }}.{{domain}}' ansible_private_key_file='{{ inventory_dir }}/k'
chain ansible_host='{{ mgmt }}' mgmt='{{ net.addresses[-1] }}' ansible_port="{{ net['port'] }}" ansible_password='{{ raw }}'
other ansible_host="{{ hostvars[groups['templates'][2]].mgmt }}" ansible_user='{{ inventory_hostname }}' ansible_private_key_file='{{ playbook_dir }}/k'
`,
			"inventory/group_vars/templates.yml": "domain: weak\nnet: {port: 26, addresses: [192.0.2.1, 192.0.2.2]}\nraw: !unsafe '{{ x }}'\n",
			"group_vars/templates.yml":           "domain: example.invalid\n",
			"host_vars/blank.yml":                "ansible_password: here\n",
			"etc/ansible.cfg":                    config,
			"ansible.cfg":                        "[defaults]\nremote_user = outranked\n",
		})
		t.Setenv("ANSIBLE_CONFIG", "etc")
		t.Setenv("ANSIBLE_X", "x")
		loginsAgree(t, plugin, "inventory/hosts")
	})
	t.Run("environment", func(t *testing.T) {
		write(t, map[string]string{
			"hosts":                "a\nb ansible_user=own\nc ansible_connection=paramiko\nd ansible_connection=winrm\n",
			"ansible.cfg":          config,
			"play/host_vars/a.yml": "ansible_password: here\n",
		})
		for name, value := range map[string]string{
			"CONFIG": "missing.cfg", "REMOTE_USER": "env", "PARAMIKO_REMOTE_USER": "p", "REMOTE_PORT": "25", "PRIVATE_KEY_FILE": "k", "PLAYBOOK_DIR": "play",
		} {
			t.Setenv("ANSIBLE_"+name, value)
		}
		loginsAgree(t, plugin, "hosts")
	})
}

func TestWindowsHostsInAFleetOfSSHVariables(t *testing.T) {
	write(t, map[string]string{"hosts": "[win]\na ansible_user=Administrator ansible_port=5985\nb ansible_port=5985\n" +
		"[win:vars]\nansible_connection=winrm\n[all:vars]\nansible_ssh_user=ops\nansible_ssh_port=2222\n"})
	hosts, warnings, err := warned(Query{Files: []string{"hosts"}})
	expect(t, hosts, err, "a=winrm://Administrator@a:5985 b=winrm://b:5985")
	expectWarnings(t, warnings, `hosts:7: ansible_ssh_user, for "b": as in Ansible, it applies only to SSH`)
}

func TestTemplatesThatAreRefused(t *testing.T) {
	for template, want := range map[string]string{
		"{{ a | default('x') }}":        "no filter",
		"{{ lookup('env', 'HOME') }}":   "a reference to a variable",
		"{% if a %}x{% endif %}":        "no filter",
		"{{ a ~ a }}":                   "no filter",
		"{{ a":                          "no filter",
		"{{ missing }}":                 `refers to "missing"`,
		"{{ hostvars['nobody'].a }}":    `refers to "hostvars.nobody.a"`,
		"{{ many[2] }}":                 `refers to "many.2"`,
		"{{ many }}":                    "a list",
		"{{ ansible_host }}":            "refers to itself",
		"web{{ padded }}":               "put that in quotes",
		"{{ locked }}":                  "encrypted",
		"{{ inventory_dir }}":           `refers to "inventory_dir"`,
		"{{ inventory_hostname }}{{x}}": "cannot hold",
	} {
		t.Run(template, func(t *testing.T) {
			hosts, err := fromText(fmt.Sprintf("g:\n  hosts:\n    h: {ansible_host: %q, a: b, x: ';id', many: [a, b], padded: 01, locked: !vault x}\n", template))
			expectError(t, hosts, err, "standard input:3: ansible_host")
			expectError(t, hosts, err, want)
		})
	}
}
