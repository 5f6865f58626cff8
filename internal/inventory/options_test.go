package inventory

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// harmless lists Ansible's options that decide neither which hosts, nor which
// login, account or trust. Every other option must be applied or refused.
var harmless = strings.Fields(
	// How Ansible moves its modules, and how long it waits.
	`pipelining control_path control_path_dir scp_executable scp_extra_args sftp_batch_mode sftp_executable sftp_extra_args
	ssh_transfer_method use_tty pty verbosity use_persistent_connections max_envelope_size timeout banner_timeout connection_timeout
	operation_timeout read_timeout reconnection_backoff reconnection_retries become_strip_preamble become_success_timeout stage
	ANSIBLE_CONNECTION_PATH _ANSIBLE_CONNECTION_PATH USE_PERSISTENT_CONNECTIONS PERSISTENT_CONNECT_RETRY_TIMEOUT PERSISTENT_CONNECT_TIMEOUT
	DEFAULT_KEEP_REMOTE_FILES CONNECTION_FACTS_MODULES RUN_VARS_PLUGINS ` +
		// How a secret is asked for or handed over. castoff asks when a host does, and reports a vaulted value where it is needed.
		`password_mechanism sshpass_prompt prompt_l10n kerberos_mode kinit_env_vars AGNOSTIC_BECOME_PROMPT DEFAULT_ASK_PASS DEFAULT_BECOME_ASK_PASS
	DEFAULT_ASK_VAULT_PASS DEFAULT_VAULT_PASSWORD_FILE SSH_AGENT_EXECUTABLE SSH_AGENT_KEY_LIFETIME BECOME_ALLOW_SAME_USER ` +
		// Whether a login succeeds. Without them it fails, or is the same account's.
		`CONNECTION_PASSWORD_FILE BECOME_PASSWORD_FILE SSH_AGENT private_key private_key_passphrase look_for_keys
	kerberos_command kinit_args negotiate_hostname_override negotiate_service ` +
		// castoff's own policy for unknown host keys is the same or stricter.
		`host_key_auto_add record_host_keys ` +
		// How the account is reached, which is by plain sudo. Its password comes from the inventory or CASTOFF_SUDO_PASSWORD.
		`DEFAULT_BECOME_METHOD DEFAULT_BECOME_EXE DEFAULT_BECOME_FLAGS become_exe become_flags become_pass sudo_chdir ` +
		// Workarounds, and what castoff does in any case: it encrypts, uses no proxy, and refuses CredSSP and other connection plugins.
		`use_rsa_sha2_algorithms negotiate_send_cbt message_encryption ignore_proxy credssp_auth_mechanism credssp_disable_tlsv1_2
	credssp_minimum_version DEFAULT_CONNECTION_PLUGIN_PATH BECOME_PLUGIN_PATH DEFAULT_INVENTORY_PLUGIN_PATH DEFAULT_VARS_PLUGIN_PATH NETCONF_SSH_CONFIG ` +
		// -i outranks the default inventory, and a file that cannot be read is always an error.
		`DEFAULT_HOST_LIST INVENTORY_ENABLED INVENTORY_EXPORT INVENTORY_ANY_UNPARSED_IS_FAILED INVENTORY_UNPARSED_IS_FAILED
	INVENTORY_UNPARSED_WARNING HOST_PATTERN_MISMATCH LOCALHOST_WARNING ` +
		// About plays, or read by nothing.
		`DEFAULT_PRIVATE_ROLE_VARS PLAYBOOK_VARS_ROOT INJECT_FACTS_AS_VARS DISPLAY_SKIPPED_HOSTS CACHE_PLUGIN_CONNECTION DEFAULT_SU
	COVERAGE_REMOTE_OUTPUT COVERAGE_REMOTE_PATHS DUPLICATE_YAML_DICT_KEY GALAXY_GPG_KEYRING`)

// option is one of Ansible's, as ansible-config lists it.
type option struct {
	Vars, Env []struct{ Name string }
	Ini       []struct{ Section, Key string }
}

func TestEveryOptionOfAnsibleIsClassed(t *testing.T) {
	listing := []byte(runAnsible(t, "ansible-config", "list", "-t", "all", "--format", "json"))
	var all struct {
		Plugins map[string]map[string]map[string]option `json:"PLUGINS"`
	}
	var core map[string]json.RawMessage
	if err := json.Unmarshal(listing, &all); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(listing, &core); err != nil {
		t.Fatal(err)
	}
	relevant := regexp.MustCompile(`BECOME|REMOTE|PASS|KEY|TRANSPORT|INVENTORY|HOST|CONNECT|SSH|HASH|VARS|VARIABLE|PLAYBOOK_DIR|YAML|_SU$`)
	seen := map[string]bool{}
	check := func(context, name string, o option) {
		if seen[name] = true; !slices.Contains(harmless, name) {
			t.Run(name, func(t *testing.T) { expectHeeded(t, context, name, o) })
		}
	}
	for name, raw := range core {
		if relevant.MatchString(name) {
			var o option
			if err := json.Unmarshal(raw, &o); err != nil {
				t.Fatal(err)
			}
			check("", name, o)
		}
	}
	for kind, variable := range map[string]string{"CONNECTION": "ansible_connection=%s", "BECOME": "ansible_become_method=%s", "VARS": "x=%s"} {
		for plugin, options := range all.Plugins[kind] {
			for name, o := range options {
				// With any other method, the account is all that matters.
				if kind != "BECOME" || plugin == "sudo" || name == "become_user" || name == "prompt_l10n" {
					check(fmt.Sprintf(variable, plugin), name, o)
				}
			}
		}
	}
	for _, name := range append([]string{"remote_user", "become_user", "_valid_extensions"}, harmless...) {
		if !seen[name] {
			t.Errorf("Ansible has no option %s", name)
		}
	}
}

// expectHeeded sets an option in each place that Ansible reads it from. That must change the host, or be named.
func expectHeeded(t *testing.T, context, name string, o option) {
	value := "77"
	if strings.Contains(strings.ToLower(name), "host_key_checking") {
		value = "no"
	} else if name == "DEFAULT_BECOME" || strings.Contains(name, "delegat") {
		value = "yes"
	}
	try := func(variable, config string) (hosts []Host, said string) {
		configure(t, map[string]string{"in/hosts": "[g]\na v=1 " + context + " " + variable, "ansible.cfg": config, "in/more77": "b v=2", "77/host_vars/a": "ansible_port: 1"})
		q := Query{Files: []string{"in"}, Vars: []string{"v"}, Account: "root", CheckAccount: true}
		if name == "DEFAULT_BECOME" {
			q.Account = ""
		}
		hosts, warnings, err := warned(q)
		return hosts, fmt.Sprint(warnings, err)
	}
	before, _ := try("", "")
	heeded := func(spelling, variable, config string) {
		if after, said := try(variable, config); !strings.Contains(said, " "+spelling+",") && (after == nil || reflect.DeepEqual(before, after)) {
			t.Errorf("with %q, %s%s is neither applied nor named: %s", context, spelling, strings.ReplaceAll(config, "\n", " "), said)
		}
	}
	for _, v := range o.Vars {
		if v.Name != "inventory_hostname" {
			heeded(v.Name, v.Name+"="+value, "")
		}
	}
	for _, v := range o.Ini {
		heeded(v.Key, "", fmt.Sprintf("[%s]\n%s = %s", v.Section, v.Key, value))
	}
	for _, v := range o.Env {
		t.Setenv(v.Name, value)
		heeded(v.Name, "", "")
		t.Setenv(v.Name, "")
	}
}

// Ansible hands these to pywinrm, and does not list them.
func TestPywinrmOptionsAreHeeded(t *testing.T) {
	for _, name := range strings.Fields("proxy kerberos_delegation server_cert_validation ca_trust_path cert_pem cert_key_pem") {
		expectHeeded(t, "ansible_connection=winrm", name, option{Vars: []struct{ Name string }{{"ansible_winrm_" + name}}})
	}
}

func TestAListingNeedsNoWarningOfHowItWasRead(t *testing.T) {
	configure(t, map[string]string{"list.json": `{"g": {"hosts": ["a"]}, "_meta": {}}`, "ansible.cfg": "[defaults]\nhash_behaviour = merge\nremote_user = ops\n"})
	hosts, warnings, err := warned(Query{Files: []string{"list.json"}})
	expect(t, hosts, err, "a=ops@a")
	expectWarnings(t, warnings)
}
