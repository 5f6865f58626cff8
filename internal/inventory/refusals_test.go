package inventory

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"

	"github.com/castoff-cli/castoff/internal/fault"
)

// run selects as castoff run does with these flags.
func run(t *testing.T, line string) ([]Host, error) {
	t.Helper()
	var q Query
	flags := pflag.NewFlagSet("run", pflag.ContinueOnError)
	flags.StringArrayVarP(&q.Hosts, "host", "H", nil, "")
	flags.StringArrayVarP(&q.Files, "inventory", "i", nil, "")
	flags.StringArrayVarP(&q.Limits, "limit", "l", nil, "")
	flags.StringSliceVar(&q.Vars, "host-var", nil, "")
	flags.StringVar(&q.AddressColumn, "address-column", "", "")
	flags.StringVar(&q.Account, "as", "", "")
	flags.StringVarP(&q.User, "user", "u", "", "")
	flags.String("jump", "", "")
	flags.String("host-key-policy", "", "")
	sudo := flags.Bool("sudo", false, "")
	words, err := shellquote.Split(line)
	if err = errors.Join(err, flags.Parse(words)); err != nil {
		t.Fatal(err)
	}
	if q.CheckAccount = *sudo || !flags.Changed("sudo"); *sudo {
		q.Account = "root"
	}
	for name, s := range map[string]Setting{"user": SettingUser, "jump": SettingSSHOptions, "host-key-policy": SettingHostKeyPolicy} {
		if flags.Changed(name) {
			q.Ignore |= s
		}
	}
	return Select(q)
}

type files = map[string]string

// A doubt is a command that is refused, unless says is empty.
type doubt struct {
	files files
	flags string
	// says holds parts of the error, with "|" between them.
	says string
	// paste is a part of the hint. It is added to flags, in place of the part of them that is replaced.
	paste, replaced string
	want            string
}

func expectSettled(t *testing.T, doubts map[string]doubt) {
	for name, d := range doubts {
		t.Run(name, func(t *testing.T) {
			configure(t, d.files)
			hosts, err := run(t, d.flags)
			if d.says != "" {
				for part := range strings.SplitSeq(d.says, "|") {
					expectError(t, hosts, err, part)
				}
				if !strings.Contains(fault.Hint(err), d.paste) || errors.Is(err, ErrNothingToRetry) {
					t.Fatalf("%v has the hint %q; want %q in it", err, fault.Hint(err), d.paste)
				}
				if d.paste == "" {
					return
				}
				hosts, err = run(t, strings.Replace(d.flags, d.replaced, "", 1)+" "+strings.Replace(d.paste, "USER", "ann", 1))
			}
			expect(t, hosts, err, d.want)
		})
	}
}

const (
	tiers   = "[web]\nweb1\nweb2\n[db]\ndb1\ndb2\n[spare]\n"
	vaulted = "$ANSIBLE_VAULT;1.1;AES256\n3031\n"
)

func TestATermThatMatchesNothingIsRefused(t *testing.T) {
	h := files{"h": tiers, "retry": "web1\nweb7\n"}
	expectSettled(t, map[string]doubt{
		"exclusion":   {h, "-i h -l 'all:!dbs'", `matches "dbs"|nearest is "db"`, "--limit 'all:!db'", "-l 'all:!dbs'", "web1 web2"},
		"escaped":     {h, `-i h -l 'all:\!db'`, `"\\!db"`, "--limit 'all:!db'", `-l 'all:\!db'`, "web1 web2"},
		"two terms":   {h, "-i h -l wbe,DB2", `"wbe"|"DB2"`, "--limit web,db2", "-l wbe,DB2", "web1 web2 db2"},
		"position":    {h, "-i h -l '!dbs[0]'", `"dbs[0]"`, "--limit '!db[0]'", "-l '!dbs[0]'", "web1 web2 db2"},
		"two limits":  {files: h, flags: "-i h -l wbe -l '!zzzzz'", says: `"wbe"|"zzzzz"|the groups are`},
		"wildcard":    {files: h, flags: "-i h -l '!pg*'", says: `"pg*"`},
		"empty slice": {files: h, flags: "-i h -l '!db[2:3]'", says: `"db[2:3]"`},
		"in a file":   {files: h, flags: "-i h -l @retry", says: `retry:2|"web7"`},
		"empty group": {files: h, flags: "-i h -l 'web:spare:!spare:!sp*'", want: "web1 web2"},
	})
}

func TestTheAccountMustBeSettled(t *testing.T) {
	with := func(vars string) files { return files{"h": "[g]\na[1:2] " + vars} }
	config := func(inventory, text string) files {
		return files{"h": inventory, "ansible.cfg": "[privilege_escalation]\n" + text}
	}
	root, app := with("ansible_become=true"), with("ansible_become=yes ansible_become_user=app")
	mixed := files{"h": tiers + "[all:vars]\nansible_become=true\n[db:vars]\nansible_become_user=postgres\n"}
	const both = "a1 a2"
	expectSettled(t, map[string]doubt{
		"root":               {root, "-i h", `h:2: ansible_become|"a1", "a2"`, "--sudo", "", both},
		"the login is meant": {root, "-i h", "root", "--sudo=false", "", both},
		"another account":    {app, "-i h", "app", "--as app", "", both},
		"root is not app":    {app, "-i h --sudo", "ansible_become_user", "--as app", "--sudo", both},
		"root all the same":  {app, "-i h --sudo", "app", "--as root --sudo=false", "--sudo", both},
		"nor is bob":         {app, "-i h --as bob", "ansible_become_user", "--as app", "--as bob", both},
		"a user alone":       {with("ansible_become_user=app"), "-i h --sudo", "app", "--as app", "--sudo", both},
		"su's user":          {with("ansible_become=1 ansible_become_method=su ansible_su_user=app"), "-i h", "app", "--as app", "", both},
		"a reference":        {with("ansible_sudo_user='{{ db }}' db=mysql"), "-i h --sudo", "mysql", "--as mysql", "--sudo", both},
		"an unread user":     {with("ansible_become_user='{{ db | lower }}'"), "-i h --sudo", "cannot read", "--as USER", "--sudo", both},
		"an unread switch":   {with("ansible_become='{{ x | bool }}'"), "-i h", "ansible_become", "--sudo", "", both},
		"ansible.cfg":        {config("[g]\na", "become = True"), "-i h", "ansible.cfg:2: become", "--sudo", "", "a"},
		"with a plain list":  {config("a", "become = True"), "-i h", "ansible.cfg:2: become", "--sudo", "", "a"},
		"split, root":        {mixed, "-i h", "root|postgres", "--limit web --sudo", "", "web1 web2"},
		"split, postgres":    {mixed, "-i h --sudo", "postgres", "--limit db --as postgres", "--sudo", "db1 db2"},
		"Windows": {with("ansible_connection=winrm ansible_become=true ansible_become_method=runas ansible_become_user=SYSTEM"),
			"-i h -l a1 --sudo", "SYSTEM|Windows", "--sudo=false", "--sudo", "a1=winrms://a1"},

		"nothing is asked":     {files: with("ansible_become_user=app"), flags: "-i h", want: both},
		"switched off":         {files: with("ansible_become=false"), flags: "-i h", want: both},
		"the login is root":    {files: with("ansible_become=true ansible_user=root"), flags: "-i h -l a1", want: "a1=root@a1"},
		"the flag's is root":   {files: root, flags: "-i h -u root", want: both},
		"--as for the default": {files: root, flags: "-i h --as app", want: both},
		"--as for the config":  {files: config("[g]\na", "become = True\nbecome_user = x"), flags: "-i h --as app", want: "a"},
		"another method":       {files: with("ansible_become=true ansible_become_method=doas"), flags: "-i h --sudo", want: both},
	})
}

func TestWhatDecidesTheLoginIsAppliedOrRefused(t *testing.T) {
	list := func(config string) files { return files{"h": "a\nb\n", "ansible.cfg": config} }
	vault := func(vars string) files { return files{"h": "[g]\na " + vars, "group_vars/g/vault.yml": vaulted} }
	admin := files{"h": "host,Admin user\na,ops\n"}
	expectSettled(t, map[string]doubt{
		"list, user":    {list("[defaults]\nremote_user = ops"), "-i h", `ansible.cfg:2: remote_user|"a", "b"|[all]`, "-u ops", "", "a b"},
		"table, user":   {files{"h": "name,ip\na,192.0.2.1\n", "ansible.cfg": "[defaults]\nremote_user = ops"}, "-i h", "remote_user", "-u ops", "", "a=192.0.2.1"},
		"JSON, bastion": {files{"h": `["192.0.2.1"]`, "ansible.cfg": "[ssh_connection]\nssh_args = -J j"}, "-i h", "ssh_args", "--jump j", "", "192.0.2.1"},
		"list, bastion": {list("[ssh_connection]\nssh_args = -o ProxyJump=j"), "-i h", "ssh_args", "--jump j", "", "a b"},
		"list, trust":   {list("[ssh_connection]\nssh_args = -o StrictHostKeyChecking=yes"), "-i h", "ssh_args", "--host-key-policy strict", "", "a b"},
		"list, port":    {files: list("[defaults]\nremote_port = 23"), flags: "-i h", says: "remote_port|[all]"},
		"list, tuning": {files: list("[defaults]\nremote_port = 22\nhost_key_checking = no\n[ssh_connection]\nssh_args = -C -o ControlPersist=1m -o UserKnownHostsFile=/dev/null"),
			flags: "-i h", want: "a b"},
		"vault":             {vault(""), "-i h", "vault.yml|encrypted", "-u USER", "", "a"},
		"vault, with login": {files: vault("ansible_user=ops"), flags: "-i h", want: "a=ops@a"},
		"vault, local":      {files: vault("ansible_connection=local"), flags: "-i h", want: "a=local://a"},
		"column":            {admin, "-i h", `"Admin user"`, "-u USER", "", "a"},
		"column, payload's": {files: admin, flags: "-i h --host-var admin_user", want: "a"},
		"other columns":     {files: files{"h": "host,Last login,Account,App port\na,2024-01-02 10:00,prod,80\n"}, flags: "-i h", want: "a"},
		"a port's column":   {files: files{"h": "host,Port (SSH)\na,23\n"}, flags: "-i h", says: `"Port (SSH)"|call it port`},
		"told apart by it":  {files: files{"h": "ip,NAT port\n192.0.2.1,23\n192.0.2.1,24\n"}, flags: "-i h", says: `"NAT port"`},
		"field":             {files{"h": `[{"ip": "192.0.2.1", "os_user": "ops"}]`}, "-i h", `"os_user"`, "-u USER", "", "192.0.2.1"},
		"another ssh":       {files: files{"h": "a ansible_ssh_executable=tsh"}, flags: "-i h", says: "ansible_ssh_executable|--jump"},
		"transport":         {files: files{"h": "[g]\na", "ansible.cfg": "[defaults]\ntransport = winrm"}, flags: "-i h", want: "a=winrms://a"},
	})
}

func TestConfigGivesTheRouteAndTheTrust(t *testing.T) {
	const route = "[ssh_connection]\nssh_args = -o ControlPersist=1m -o ProxyJump=j -o StrictHostKeyChecking=yes -l first\n"
	const lax = "[defaults]\nhost_key_checking = False\n[ssh_connection]\nssh_extra_args = -o UserKnownHostsFile=/dev/null\n"
	for _, c := range []struct{ config, flags, user, options string }{
		{route, "", "first", "ProxyJump=j StrictHostKeyChecking=yes"},
		{route, "--jump k -u ann", "", "ProxyJump=j StrictHostKeyChecking=yes"},
		{lax, "", "", "StrictHostKeyChecking=no UserKnownHostsFile=/dev/null"},
		{lax, "--host-key-policy accept-new", "", ""},
	} {
		configure(t, files{"h": "[g]\na", "ansible.cfg": c.config})
		hosts, err := run(t, "-i h "+c.flags)
		if err != nil || hosts[0].User != c.user || !slices.Equal(hosts[0].SSHOptions, strings.Fields(c.options)) {
			t.Errorf("%q with %q: got %+v, %v", c.config, c.flags, hosts, err)
		}
	}
}

func TestSeveralOutputsMustBeNamed(t *testing.T) {
	outputs := func(text string) files { return files{"o": `{"web_ips": {"value": ["192.0.2.1"]}, ` + text + "}"} }
	three := outputs(`"db_address": {"value": "db.example.com"}, "bastion_ip": {"value": "192.0.2.9"}, "region": {"value": "north"}`)
	const all, web = `"web_ips", "db_address", "bastion_ip"`, "192.0.2.1"
	expectSettled(t, map[string]doubt{
		"three":          {three, "-i o", all, "--limit web_ips", "", web},
		"all":            {three, "-i o -l all", all, "--limit db_address", "", "db.example.com"},
		"position":       {three, "-i o -l 'all[0]'", all, "--limit web_ips", "", web},
		"one left out":   {three, "-i o -l '!bastion_ip'", all, "--limit web_ips", "", web},
		"short names":    {outputs(`"things": {"value": ["t1"]}`), "-i o", `"things"`, "--limit things", "", "t1"},
		"joined":         {outputs(`"app": {"value": "192.0.2.5,192.0.2.6"}`), "-i o", `"app"`, "--limit app", "", "192.0.2.5 192.0.2.6"},
		"one level down": {files{"o": `{"all_of_it": {"value": {"web_ips": ["192.0.2.1"], "db_address": "db.example.com", "bastion_ip": "192.0.2.9"}}}`}, "-i o", all, "--limit web_ips", "", web},
		"none yet":       {outputs(`"workers": {"value": []}`), "-i o", `"workers"`, "--limit web_ips", "", web},
		"a word alone":   {files{"o": `{"vm": {"value": "web1"}}`}, "-i o", "no output", "--limit vm", "", "web1"},
		"a field":        {files{"o": `{"vm": {"value": [{"id": "i-1", "nic": "192.0.2.3"}]}}`}, "-i o", `"vm[0]"`, "--address-column nic", "", "192.0.2.3"},

		"two named":    {files: three, flags: "-i o -l web_ips,bastion_ip", want: "192.0.2.1 192.0.2.9"},
		"two left out": {files: three, flags: "-i o -l '!bastion_ip,!db_address,!region'", want: web},
		"a host":       {files: three, flags: "-i o -l 192.0.2.9", want: "192.0.2.9"},
		"the same":     {files: outputs(`"first": {"value": "192.0.2.1"}`), flags: "-i o", want: web},
		"by any name":  {files: files{"o": `{"vpc_id": {"value": "vpc-1"}, "endpoint": {"value": "192.0.2.1"}}`}, flags: "-i o", want: web},
	})
}

func TestWhichColumnHoldsTheAddress(t *testing.T) {
	table := func(text string) files { return files{"t": text} }
	vmware := table("VM,Powerstate,DNS Name,Primary IP Address,Cluster,Host\nvm1,on,a.example,192.0.2.1,c,esx1\nvm2,off,,,c,esx1\n")
	sides := table("name,Private IP,Public IPv4 address\na,10.0.0.1,192.0.2.1\nb,10.0.0.2,\n")
	doubts := map[string]doubt{
		"VMware":             {vmware, "-i t", `t:3|"vm2"`, "--limit '!vm2'", "", "vm1=192.0.2.1"},
		"VMware, by name":    {files: vmware, flags: "-i t -l vm1 --address-column 'dns name'", want: "vm1=a.example"},
		"two names":          {table("DNS Name,Host\na.example,esx1\n"), "-i t", `"DNS Name"|"Host"`, "--address-column 'DNS Name'", "", "a.example"},
		"a guest":            {table("VM,Host\nvm1,esx1\n"), "-i t", `"VM"|"Host"`, "--address-column VM", "", "vm1"},
		"the carrier's IP":   {table("Virtual Machine,Host,Host IP,Guest IP\nvm1,esx1,192.0.2.9,192.0.2.1\n"), "-i t", `"Guest IP"|"Host IP"`, "--address-column 'Guest IP'", "", "vm1=192.0.2.1"},
		"Hyper-V":            {table("Name,ComputerName,State\nvm1,hv1,Running\n"), "-i t", `"ComputerName"`, "--address-column Name", "", "vm1"},
		"a host's name":      {table("VM Name,Host Name\nvm1,hv1\n"), "-i t", `"Host Name"`, "--address-column 'VM Name'", "", "vm1"},
		"vCenter":            {table("Name,State,Host,Guest OS\nvm1,on,esx1.example,Linux\n"), "-i t", `"Host"`, "--address-column Name", "", "vm1"},
		"Proxmox":            {table("vmid,name,node\n100,vm1,pve1\n"), "-i t", `"node"`, "--address-column name", "", "vm1"},
		"typed by hand":      {files: table("name,host,role\nweb,app1.example,front\n"), flags: "-i t", want: "web=app1.example"},
		"a guest's own name": {files: table("VM,DNS Name,State\nweb,app1.example,on\n"), flags: "-i t", want: "web=app1.example"},
		"a host's own IP":    {files: table("Host,Host IP\nweb,192.0.2.1\n"), flags: "-i t", want: "web=192.0.2.1"},
		"a shared host":      {table("Name,Node\na,pve\nb,pve\n"), "-i t", `"Name"|"Node"`, "--address-column Name", "", "a b"},
		"with addresses":     {table("Guest IP,Host\n192.0.2.1,x\n192.0.2.2,x\n"), "-i t", `"Host"`, "--address-column 'Guest IP'", "", "192.0.2.1 192.0.2.2"},
		"an unknown column":  {table("name,mgmt\na,192.0.2.1\n"), "-i t", `"mgmt"`, "--address-column mgmt", "", "a=192.0.2.1"},
		"no public address":  {sides, "-i t", `"b"`, "--address-column 'Private IP'", "", "a=10.0.0.1 b=10.0.0.2"},
		"no name either":     {table("ip,user\n192.0.2.1,\n,ops\n"), "-i t", "t:3", "--limit '!row-3'", "", "192.0.2.1"},
		"no such column":     {files: sides, flags: "-i t --address-column Privat", says: `--address-column|"Privat"`},
		"no table":           {files: files{}, flags: "-H a --address-column ip", says: "--address-column"},

		"the public one":    {files: sides, flags: "-i t -l a", want: "a=192.0.2.1"},
		"the only heading":  {files: table("Label;Mgmt\nx;a\n"), flags: "-i t --address-column Mgmt", want: "a"},
		"one machine":       {files: table("host,fqdn\na,A.example\n"), flags: "-i t", want: "a"},
		"a host name":       {files: table("hostname,ip\na,192.0.2.1\nb,\n"), flags: "-i t", want: "a=192.0.2.1 b"},
		"a prefix length":   {files: table("Instance Name,IP\na,192.0.2.1/24\nb,2001:db8::1/64\n"), flags: "-i t", want: "a=192.0.2.1 b=2001:db8::1"},
		"an unusable name":  {files: table("Instance Name,IP\n-old,192.0.2.1\n"), flags: "-i t", want: "192.0.2.1"},
		"a network":         {files: table("name,IP\na,192.0.2.0/24\n"), flags: "-i t", says: `"a"`},
		"instances, shared": {files: table("Instance Name,IP\nw,192.0.2.1\nw,192.0.2.2\nx,192.0.2.3\n"), flags: "-i t -l w", want: "192.0.2.1 192.0.2.2"},
	}
	for _, none := range []string{"-", "–", "N/A", "#N/A", "None", "null", "", " "} {
		doubts["address "+none] = doubt{table("Public IP,Instance Name\n192.0.2.1,vm1\n" + none + ",vm 2\n" + none + ",vm3\n"),
			"-i t", `t:3|"vm 2", "vm3"`, "--limit '!vm 2,!vm3'", "", "vm1=192.0.2.1"}
	}
	expectSettled(t, doubts)
}

func TestNoFileIsLeftOutOrMisread(t *testing.T) {
	ignoring := func(inventory string) files {
		return files{"in/" + inventory: "a", "in/old.ini": "b", "in/keys/x": secret + "=", "in/notes.txt": "x",
			"ansible.cfg": "[defaults]\ninventory_ignore_extensions = .ini, .txt\n[inventory]\nignore_patterns = ^ke\n"}
	}
	doubts := map[string]doubt{
		"two words":        {files: files{"h": "alpha beta\na ops\nb ops\nc d\n"}, flags: "-i h", says: "h:1|beta@alpha|h:4|d@c"},
		"root":             {files: files{"h": "a ops\nb ops\nc root\n"}, flags: "-i h", want: "ops@a ops@b root@c"},
		"a shared user":    {files: files{"h": "a ops\nb ops\nbeta@alpha\n"}, flags: "-i h", want: "ops@a ops@b beta@alpha"},
		"text in a folder": {files{"in/web": "a", "in/db.txt": "b"}, "-i in", "db.txt", "-i in" + string(os.PathSeparator) + "db.txt", "", "a b"},
		"blank in folder":  {files: files{"in/web": "a", "in/db": ""}, flags: "-i in", says: "db: the file is empty"},
		"variables alone":  {files: files{"h": "a", "v": "[all:vars]\nansible_user=ops"}, flags: "-i h -i v", want: "a=ops@a"},
		"the same twice":   {files: files{"h": "a"}, flags: "-H a -i h -i h", want: "a"},
		"ignored":          {files: ignoring("hosts"), flags: "-i in", want: "a"},
		"all are ignored":  {files: files{"in/hosts.ini": "a", "ansible.cfg": ignoring("")["ansible.cfg"]}, flags: "-i in", want: "a"},
	}
	for _, empty := range []string{"", "# none\n", "{}", "[]", "host,user\n", `{"_meta": {}, "all": {"children": ["ungrouped"]}}`} {
		doubts["second is "+empty] = doubt{files: files{"h": "a", "e": empty}, flags: "-i h -i e", says: "no hosts in e"}
		doubts["first is "+empty] = doubt{files: files{"h": "a", "e": empty}, flags: "-i e -i h", says: "no hosts in e"}
	}
	expectSettled(t, doubts)
}

func TestHintsThatAskForAnEdit(t *testing.T) {
	const config = "[defaults]\nremote_port = 23\n"
	for _, c := range []struct{ before, hint, after, want string }{
		{"a\n", "start the list with the line [all]", "[all]\na\n", "a=a:23"},
		{"alpha:22 beta\n", "on line 1, write beta@alpha:22", "beta@alpha:22\n", "beta@alpha:22"},
		{"host,Port (SSH)\na,24\n", "call it port", "host,port\na,24\n", "a=a:24"},
		{"host,Port (SSH)\na,24\n", "add an empty column or field called port", "host,Port (SSH),port\na,24\n", "a"},
		{"host,Admin user\na,ops\n", "call it user", "host,user\na,ops\n", "a=ops@a"},
		{"a ansible_ssh_executable=tsh\n", "ansible_ssh_executable=ssh", "a ansible_ssh_executable=ssh\n", "a=a:23"},
		{"a ansible_connection=winrm ansible_winrm_proxy=p\n", "ansible_winrm_proxy=none", "a ansible_connection=winrm ansible_winrm_proxy=none\n", "a=winrms://a"},
	} {
		configure(t, files{"before": c.before, "after": c.after, "ansible.cfg": config})
		if strings.HasPrefix(c.before, "host,") {
			t.Setenv("ANSIBLE_CONFIG", os.DevNull)
		}
		hosts, err := run(t, "-i before")
		expectError(t, hosts, err, c.hint)
		hosts, err = run(t, "-i after")
		expect(t, hosts, err, c.want)
	}
}

func TestHostsWithNoResultAreRetried(t *testing.T) {
	const good = `{"host":"web1","outcome":"started"}` + "\n" + `{"host":"web2","outcome":"started"}` + "\n"
	h := files{"h": tiers, "r": good, "o": `{"a": {"value": ["web1", "web2"]}, "b": {"value": ["db1"]}}`}
	expectSettled(t, map[string]doubt{
		"killed":          {files: h, flags: "-i h -l @r", want: "db1 db2"},
		"another fleet's": {files: h, flags: "-H x -l @r", says: "none of these hosts"},
		"another output":  {files: h, flags: "-i o -l @r", says: `"a", "b"`},
		"a typing error":  {files: h, flags: "-i h -l wbe -l @r", says: `"wbe"`},
	})
	configure(t, h)
	for _, flags := range []string{"-i h -l web -l @r", "-i h -l '@r,&web'", "-H web1 -l @r"} {
		if hosts, err := run(t, flags); !errors.Is(err, ErrNothingToRetry) {
			t.Errorf("%s: got %q, %v", flags, names(hosts), err)
		}
	}
}

func TestOneRefusalNamesEveryCause(t *testing.T) {
	expectSettled(t, map[string]doubt{
		"files": {files: files{"a": "x y z\n-b\n", "b": "[g:var]"}, flags: "-i a -i b -i c", says: "a:1|a:2|b:1|inventory c"},
		"hosts": {
			files: files{"h": tiers + "[web:vars]\nansible_become=true\nansible_port=x\n", "t": "name,ip\nvm,-\n", "e": "", "group_vars/web/vault": vaulted},
			flags: "-i h -i t -i e -l 'all:!dbs' --host-var role",
			says:  `no hosts in e|"dbs"|ansible_become|ansible_port|"vm"|vault|--host-var role|"web1", "web2"`,
		},
	})
	configure(t, files{"h": "n[1:5000] ansible_become=true ansible_become_user={{inventory_hostname}}"})
	if _, err := run(t, "-i h"); err == nil || strings.Count(err.Error(), "\n") > 20 {
		t.Errorf("got %.2000v", err)
	}
}
