package inventory

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/test/host/need"
)

// runAnsible runs one of Ansible's programs in the current folder, away from the user's configuration.
func runAnsible(t *testing.T, program string, args ...string) string {
	t.Helper()
	pinned, err := filepath.EvalSymlinks(need.Program(t, filepath.Join(need.Cache(), "bin", "ansible-doc")))
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), filepath.Join(filepath.Dir(pinned), program), args...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "LC_ALL=C.UTF-8", "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED=1"}
	for _, pair := range os.Environ() {
		if strings.HasPrefix(pair, "ANSIBLE_") && pair != "ANSIBLE_CONFIG="+os.DevNull {
			cmd.Env = append(cmd.Env, pair)
		}
	}
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", program, err, out, &stderr)
	}
	return string(out)
}

// randomInventories returns two folders' inventories, in INI and YAML, that
// share hosts and groups and set the same variables at every level.
func randomInventories(seed uint64) map[string]string {
	random := rand.New(rand.NewPCG(seed, 0))
	const groups, hosts = 24, 150
	serial := 0
	vars := func(format string) string {
		var text string
		for _, v := range []string{"ansible_user u", "ansible_port 1", "ansible_host a", "ansible_password p"} {
			if name, value, _ := strings.Cut(v, " "); random.IntN(7) == 0 {
				serial++
				text += fmt.Sprintf(format, name, fmt.Sprint(value, serial))
			}
		}
		return text
	}
	files := map[string]string{}
	var ini, yaml strings.Builder
	for g := range groups {
		fmt.Fprintf(&ini, "[g%d]\n", g)
		fmt.Fprintf(&yaml, "g%d:\n  hosts:\n", g)
		for range 4 {
			h := random.IntN(hosts)
			fmt.Fprintf(&ini, "h[%d:%d]%s\n", h, h+random.IntN(3), vars(" %s=%s"))
			fmt.Fprintf(&yaml, "    h%d:\n%s", random.IntN(hosts/4)*4+g%4, vars("      %s: %s\n"))
			if random.IntN(2) == 0 {
				break
			}
		}
		fmt.Fprintf(&ini, "[g%d:vars]\n%sansible_group_priority=%d\n[g%d:children]\n", g, vars("%s = %s\n"), random.IntN(3), g)
		fmt.Fprintf(&yaml, "  vars:\n%s", vars("    %s: %s\n"))
		if child := g + 1 + random.IntN(groups); child < groups {
			fmt.Fprintf(&ini, "g%d\n", child)
		}
		if child := g + 1 + random.IntN(groups); child < groups {
			fmt.Fprintf(&yaml, "  children:\n    g%d:\n", child)
		}
	}
	files["a/hosts"] = fmt.Sprintf("h0\nloner\n%s[all:vars]\nansible_user=everyone\n[ungrouped:vars]\nansible_password=alone\n", &ini)
	files["b/hosts.yml"] = yaml.String()
	for _, dir := range []string{"a", "b"} {
		files[dir+"/group_vars/all.yml"] = vars("%s: %s\n")
		for i := range 12 {
			suffix := []string{"", ".yml", ".yaml", "/1.yml", "/2", "/sub/3.yml", ".bak"}
			files[fmt.Sprintf("%s/group_vars/g%d%s", dir, 2*i+random.IntN(2), suffix[random.IntN(len(suffix))])] = vars("%s: %s\n")
			files[fmt.Sprintf("%s/host_vars/h%d%s", dir, 10*i+random.IntN(10), suffix[random.IntN(len(suffix))])] = vars("%s: %s\n")
		}
	}
	return files
}

// agreeWithAnsible compares the hosts of files with what ansible-inventory
// lists, and with what castoff makes of that listing.
func agreeWithAnsible(t *testing.T, files ...string) {
	t.Helper()
	args := []string{"--list"}
	for _, file := range files {
		args = append(args, "-i", file)
	}
	listing := runAnsible(t, "ansible-inventory", args...)
	var parsed struct {
		Meta struct{ Hostvars map[string]map[string]any } `json:"_meta"`
	}
	if err := json.Unmarshal([]byte(listing), &parsed); err != nil {
		t.Fatal(err)
	}
	hosts, err := Select(Query{Files: files})
	if err != nil || len(hosts) != len(parsed.Meta.Hostvars) {
		t.Fatalf("got %d hosts, %v; Ansible has %d", len(hosts), err, len(parsed.Meta.Hostvars))
	}
	for _, h := range hosts {
		get := func(name string) string {
			return fmt.Sprint(cmp.Or(parsed.Meta.Hostvars[h.Name]["ansible_"+name], any("")))
		}
		got := []string{h.Address, fmt.Sprint(h.Port), h.User, string(h.Password)}
		if want := []string{cmp.Or(get("host"), h.Name), cmp.Or(get("port"), "0"), get("user"), get("password")}; !slices.Equal(got, want) {
			t.Errorf("%s: got %q, Ansible has %q", h.Name, got, want)
		}
	}
	listed, err := fromText(listing)
	for _, hosts := range [][]Host{hosts, listed} {
		slices.SortFunc(hosts, func(a, b Host) int { return strings.Compare(a.Name, b.Name) })
	}
	if err != nil || !reflect.DeepEqual(hosts, listed) {
		t.Errorf("the listing gives other hosts than the files: %v", err)
	}
}

func TestPrecedenceAgreesWithAnsible(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			write(t, randomInventories(seed))
			agreeWithAnsible(t, "a/hosts", "b/hosts.yml")
		})
	}
}

func TestSyntaxAgreesWithAnsible(t *testing.T) {
	var ini strings.Builder
	for i, value := range []string{
		`plain`, `'a b'`, `"a b"`, `"'nested'"`, `a#b`, `a #b`, `'a#b' # c`, `12 # c`, `007`, `a\\b`, `a\nb`, `'a\nb'`, `"a\"b"`,
		`'\d\x41\101\u00e9'`, `'C:\users'`, `r'a\b'`, `a=b`, `a;b`, `é`, `None`, `''`, `"it's"`, `$x%y`,
	} {
		fmt.Fprintf(&ini, "[g%d]\ninline%[1]d ansible_password=%s\nsection%[1]d\n[g%[1]d:vars]\nansible_password = %[2]s\n", i, value)
	}
	write(t, map[string]string{
		"hosts": ini.String() + `[forms] # note
; note
n[08:11:2].[y:B]
m[:2]
k[1:2]:2222
[a:b]-x
192.0.2.[1:2]:23 ansible_port=24
[2001:db8::1]:25
2001:db8::[2:3]
[all:vars]
ansible_user=CORP\ann
`,
		"hosts.yml": `
all:
  vars:
    base: &base {ansible_user: ops, ansible_port: "26"}
    more: &more {ansible_port: 27, ansible_password: x}
  hosts:
    merged: {<<: [*base, *more], ansible_user: own}
    aliased: *base
    "y[1:2]:28":
    unset: {ansible_user: ~, ansible_password: 123}
    raw: {ansible_password: 'a''b'}
  children:
    empty:
    single: {hosts: only}
`,
	})
	agreeWithAnsible(t, "hosts", "hosts.yml")
}

func TestPatternsAgreeWithAnsible(t *testing.T) {
	patterns := []string{
		"all", "*", "ungrouped", "web", "web1", "web:db", "web db", "web, db", "web:!web2", "!web2:web", "!web", "&prod", "web:&prod",
		"web:db:&prod:!db-a.example.com", "web:&nothing", "w*", "web?", "*.example.com", "db-[ab].*", "db-[!a].*",
		"~web[12]", "~eb", "~(web|db).*[3m]$", "~pro", "web[0]", "web[-1]", "web[1:2]", "web[2:]", "web[0:0]", "web[1:99]", "web[1-2]", "web[3:1]",
		"prod[0]:web[3]", "w*[1]", "all[0]", "192.0.2.*", "2001:db8::1", "2001:db8::1,web1", "empty", "both", "!both", "WEB", "site:!prod",
	}
	var playbook strings.Builder
	for _, p := range patterns {
		fmt.Fprintf(&playbook, "- hosts: %q\n", p)
	}
	write(t, map[string]string{
		"hosts": "lone\nboth\n2001:db8::1\n[web]\nweb[1:4]\n[db]\ndb-[a:c].example.com\n[prod]\nweb[2:3]\ndb-[a:b].example.com\n" +
			"[both]\n192.0.2.[1:2]\n[empty]\n[site:children]\nweb\ndb\n",
		"play.yml": playbook.String(),
		"retry":    "web1\nlone\nweb3\n",
	})
	check := func(limit, listing string) {
		_, listing, _ = strings.Cut(listing, "):\n")
		want := slices.Sorted(strings.FieldsSeq(listing))
		hosts, err := Select(Query{Files: []string{"hosts"}, Limits: []string{limit}})
		if got := slices.Sorted(slices.Values(names(hosts))); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v; Ansible has %q", limit, got, err, want)
		}
	}
	// A play's hosts are a pattern as a limit is, and one process can list them all.
	plays := strings.Split(runAnsible(t, "ansible-playbook", "-i", "hosts", "--list-hosts", "play.yml"), "  play #")[1:]
	if len(plays) != len(patterns) {
		t.Fatalf("%d plays for %d patterns", len(plays), len(patterns))
	}
	for i, p := range patterns {
		check(p, plays[i])
	}
	const limit = "@retry,db,!prod"
	check(limit, runAnsible(t, "ansible", "-i", "hosts", "all", "--list-hosts", "--limit", limit))
}

// What ssh's arguments outrank shows only in the command that Ansible would
// run, so a script that prints its arguments stands in for ssh.
func TestSSHArgumentsAgreeWithAnsible(t *testing.T) {
	write(t, map[string]string{"hosts": "a.invalid ansible_user=own ansible_port=1 ansible_ssh_executable=./ssh " +
		"ansible_ssh_args='-o User=first' ansible_ssh_common_args='-o Port=2'\n"})
	if err := os.WriteFile("ssh", []byte("#!/bin/sh\necho \"$@\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	out := runAnsible(t, "ansible", "-i", "hosts", "all", "-m", "raw", "-a", "true")
	// ssh keeps the first value of an option.
	user, port := regexp.MustCompile(`User="?(\w+)`).FindStringSubmatch(out), regexp.MustCompile(`Port=(\d+)`).FindStringSubmatch(out)
	if user == nil || port == nil {
		t.Fatalf("cannot read %q", out)
	}
	hosts, err := Select(Query{Files: []string{"hosts"}, Ignore: SettingSSHOptions})
	expect(t, hosts, err, fmt.Sprintf("a.invalid=%s@a.invalid:%s", user[1], port[1]))
}
