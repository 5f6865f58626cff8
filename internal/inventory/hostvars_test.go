package inventory

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/castoff-cli/castoff/internal/fault"
)

func expectVars(t *testing.T, q Query, want ...string) {
	t.Helper()
	hosts, err := Select(q)
	got := describe(hosts, func(h Host) string { return strings.Join(h.Env(), " ") })
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v\nwant %q", got, err, want)
	}
	if shown := fmt.Sprintf("%v %#v", hosts, hosts); strings.Contains(shown, q.Vars[0]+"=") {
		t.Errorf("the values are printed: %s", shown)
	}
}

func varsFrom(text, names string) Query {
	return Query{Files: []string{"-"}, Stdin: strings.NewReader(text), Vars: strings.Fields(names)}
}

func TestHostVarsFromEachFormat(t *testing.T) {
	expectVars(t, varsFrom("Host;Node Index;role;ROLE\na; 007 ;\"{{ x }};\";no\nb;2;db;no\n", "node_index role host"),
		"node_index=007 role={{ x }}; host=a", "node_index=2 role=db host=b")
	expectVars(t, varsFrom(`{"nodes":{"type":[],"value":[{"address":"10.0.0.1","index":0,"tags":{"b":"{{x}}","a":[1.50,true,null,"2"]}},
		{"address":"10.0.0.2","index":1,"tags":"<&>"}]}}`, "index tags"),
		`index=0 tags={"a":[1.50,true,null,"2"],"b":"{{x}}"}`, "index=1 tags=<&>")
	expectVars(t, varsFrom("all:\n hosts:\n  a: {version: 1.10, mode: 0644, empty: ''}\n", "version mode empty inventory_hostname"),
		"version=1.10 mode=0644 empty= inventory_hostname=a")
}

var varsProject = map[string]string{
	"hosts.ini": `[web]
a role=own ports="[80, 'a\\'b', True, None, {'k': -1.5},]" index=1
b ports=[a,b] index=2
[db]
c index=3
[db:vars]
ports={"x": []} # note
[all:vars]
role=weakest
`,
	"group_vars/all.yml": "role: all\npeers: '{{ groups.web }}'\nnet: {name: '{{ inventory_hostname }}-x', up: yes, text: 'no', same: '{{ base }}', raw: !unsafe '{{ x }}'}\nbase: [1, two]\n",
	"group_vars/db.yml":  "role: db\n",
	"host_vars/b.yml":    "role: '{{ hostvars.a.role }}-{{ index }}'\n",
}

func TestHostVarsAreWhatAnsibleGives(t *testing.T) {
	write(t, varsProject)
	names := []string{"role", "ports", "index", "peers", "net"}
	hosts, err := Select(Query{Files: []string{"hosts.ini"}, Vars: names})
	if err != nil || len(hosts) != 3 || hosts[1].Vars[0] != "role=own-2" {
		t.Fatal(hosts, err)
	}
	output := runAnsible(t, "ansible", "-i", "hosts.ini", "all", "-m", "debug", "-a", "msg={{ [inventory_hostname, "+strings.Join(names, ", ")+"] }}")
	want := map[string]string{}
	for _, part := range strings.Split(output, " => ")[1:] {
		var result struct{ Msg []any }
		if err := json.NewDecoder(strings.NewReader(part)).Decode(&result); err != nil {
			t.Fatal(err, output)
		}
		for i, value := range result.Msg[1:] {
			if _, isText := value.(string); !isText {
				value, _ = json.Marshal(value)
			}
			want[fmt.Sprint(result.Msg[0], " ", names[i])] = fmt.Sprintf("%s", value)
		}
	}
	got := map[string]string{}
	for _, h := range hosts {
		for _, entry := range h.Env() {
			name, value, _ := strings.Cut(entry, "=")
			got[h.Name+" "+name] = value
		}
	}
	if !maps.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestHostVarsThatCannotBeGiven(t *testing.T) {
	yaml := func(value string) string { return "all:\n hosts:\n  a:\n   v: " + value + "\n" }
	for text, want := range map[string]string{
		"host,v\na," + secret + "\nb,\nc, \n": `no value for "b"`,
		"host,v\na,1\na," + secret + "\n":     "has another value at standard input:2",
		"host,V,v-\na,1,2\n":                  `could be "V" or "v-"`,
		"a\n":                                 `no value for "a"`,
		`[{"address":"10.0.0.1","v":null}]`:   "no value",
		yaml("~"):                             "no value",
		yaml("!vault |\n     $ANSIBLE_VAULT;1.1;AES256"):    "Ansible Vault",
		yaml("[1, !vault " + secret + "]"):                  "Ansible Vault",
		yaml(`"{{ lookup('env', '` + secret + `') }}"`):     "standard input:4: --host-var v, for \"a\": it is a template",
		yaml(`{k: ["{{ other }}"]}`):                        `refers to "other"`,
		yaml(`["{{ v }}", "{{ v }}"]`):                      "refers to itself",
		yaml("{{ other }}"):                                 "without quotes",
		yaml("[0644]"):                                      "JSON would spell in another way",
		yaml(`"x {{ groups.all }}"`):                        "refers to a list",
		yaml("[" + strings.Repeat("xxxxxxx,", 20000) + "]"): "too large",
	} {
		hosts, err := Select(varsFrom(text, "v"))
		expectError(t, hosts, err, want)
	}
	// A host that is not selected needs none.
	q := varsFrom("host,v\na,1\nb,\n", "v")
	q.Limits = []string{"a"}
	expectVars(t, q, "v=1")
}

func TestAHostVarsHintFitsItsFault(t *testing.T) {
	for text, want := range map[string]string{
		"host,v\na," + strings.Repeat("x", 128<<10) + "\n": "--file",
		"all:\n hosts:\n  a:\n   v: [0644]\n":              "in quotes",
		"all:\n hosts:\n  a:\n   v: '{{ v }}'\n":           "a plain value",
	} {
		if _, err := Select(varsFrom(text, "v")); !strings.Contains(fault.Hint(err), want) {
			t.Errorf("%v has the hint %q, want one with %q", err, fault.Hint(err), want)
		}
	}
}

func TestHostsShareAGroupsValue(t *testing.T) {
	hosts, err := Select(varsFrom("all:\n hosts:\n  h[1:3]:\n vars:\n  plain: [1]\n  filled: 'x{{ plain.0 }}'\n", "plain filled"))
	if err != nil {
		t.Fatal(err)
	}
	for i, entry := range hosts[0].Env() {
		if unsafe.StringData(entry) != unsafe.StringData(hosts[2].Env()[i]) {
			t.Errorf("each host has its own copy of %s", entry)
		}
	}
}
