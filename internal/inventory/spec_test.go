package inventory

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

const privateKey = "-----BEGIN OPENSSH PRIVATE KEY-----\n" + secret + "\n-----END OPENSSH PRIVATE KEY-----\n"

func TestSpecs(t *testing.T) {
	for spec, want := range map[string]string{
		"web":                           "web",
		"ops@web:2222":                  "ops@web:2222",
		"SSH://web/":                    "SSH://web/=web",
		`winrm://CORP\ann@win`:          `winrm://CORP\ann@win`,
		"winrms://ann@corp.example@win": "winrms://ann@corp.example@win",
		"winrms://win:5986/wsman":       "winrms://win:5986/wsman=winrms://win:5986",
		"::1,[::2],ops@[::3]:22":        "::1 [::2]=::2 ops@[::3]:22",
		"fe80::1%eth0,[1::2]":           "fe80::1%eth0 [1::2]=1::2",
		"[192.0.2.1]:22":                "[192.0.2.1]:22=192.0.2.1:22",
		" a, b,,c\nd,":                  "a b c d",
		"web[08:10]":                    "web08 web09 web10",
		"web[9:10]-[a:b]":               "web9-a web9-b web10-a web10-b",
		"web[:4:2]":                     "web0 web2 web4",
		"n[01-02,7],m":                  "n01 n02 n7 m",
		"[a:b].example":                 "a.example b.example",
		"127.0.0.1:[2201:2202]":         "127.0.0.1:2201 127.0.0.1:2202",
		"[2001:db8::[1:2]]:22":          "[2001:db8::1]:22 [2001:db8::2]:22",
		"web,web,WEB,ssh://web":         "web",
		"::1,[0:0:0:0:0:0:0:1]":         "::1",
		"web,ops@web,web:22":            "web ops@web web:22",
		"web,winrm://web":               "web winrm://web",
	} {
		t.Run(spec, func(t *testing.T) {
			hosts, err := Select(Query{Hosts: []string{spec}})
			expect(t, hosts, err, want)
		})
	}
}

func TestBadSpecs(t *testing.T) {
	for spec, want := range map[string]string{
		"":                                "empty",
		" , ":                             "empty",
		"-oProxyCommand=x":                "like an option",
		"ops@-x":                          "like an option",
		"ssh://-l@web":                    "like an option",
		"web\x1b[2J":                      "control character",
		"web\u200b":                       "invisible",
		"web$(id)":                        "cannot hold '$'",
		"$(id)@web":                       "cannot hold '('",
		"fe80::1%$(id)":                   "cannot hold '$'",
		"a b":                             "cannot hold ' '",
		"@web":                            "its user",
		"ops@":                            "empty",
		"web:":                            "port",
		"web:0":                           "port",
		"web:65536":                       "port",
		"web:1:2":                         "IPv6",
		"https://win":                     "winrms://",
		"ssh://ops:" + secret + "@web":    "--password-file",
		"ops:" + secret + "@web[2:1]":     "backwards",
		"192.0.2.256":                     "IPv4",
		"192.0.2.[01:02]":                 "leading zeros",
		"192.0.2.0/24":                    "cannot hold '/'",
		"web[1:":                          "brackets",
		"web[1:z]":                        "brackets",
		"web[1:3:0]":                      "step",
		"web[01:100]":                     "[001:100]",
		"web[0:100000]":                   "100,000",
		"w[1:99999]x[1:99999]y[1:99999]":  "100,000",
		"web[1:999999999999999999999999]": "100,000",
		strings.Repeat("a", 600):          "longer",
		privateKey:                        "--key",
	} {
		t.Run(fmt.Sprintf("%.30q", spec), func(t *testing.T) {
			hosts, err := Select(Query{Hosts: []string{"good", spec}})
			expectError(t, hosts, err, want)
		})
	}
}

func TestSources(t *testing.T) {
	write(t, map[string]string{
		"id":                     privateKey,
		"id.pub":                 "ssh-ed25519 AAAA" + secret,
		"id.ppk":                 "PuTTY-User-Key-File-3: ssh-ed25519\n" + secret,
		"empty":                  "# nobody\n",
		"local.ini":              "web ansible_connection=ssh ansible_user=ops\n[all:vars]\nansible_connection=local\n",
		"port.ini":               "[g]\nweb:2222\nalias ansible_host=192.0.2.1\n",
		"a.csv":                  "name,ip\nweb,192.0.2.1\n",
		"b.csv":                  "name,ip\nweb,192.0.2.2\n",
		"dir/10":                 "[g]\na\n",
		"dir/20.yml":             "g:\n  hosts:\n    b:\n",
		"dir/README.md":          "Not hosts at all.\n",
		"dir/group_vars/g.yml":   "ansible_user: ops\n",
		"dir/more/list":          "c\n",
		"dir/more/list.orig":     "d\n",
		"dir/host_vars/c/x.json": `{"ansible_port": 23}`,
	})
	list := strings.Fields
	for name, c := range map[string]struct {
		q         Query
		want, err string
	}{
		"nothing":                  {err: "no hosts given"},
		"no hosts":                 {q: Query{Files: list("empty")}, err: "no hosts in empty"},
		"missing":                  {q: Query{Files: list("web1,web2")}, err: "-H"},
		"private key":              {q: Query{Files: list("id")}, err: "--key"},
		"public key":               {q: Query{Files: list("id.pub")}, err: "--key"},
		"PuTTY key":                {q: Query{Files: list("id.ppk")}, err: "--key"},
		"key in place of a path":   {q: Query{Files: []string{privateKey}}, err: "--key"},
		"stdin twice":              {q: Query{Files: list("- -"), Stdin: strings.NewReader("a")}, err: "only once"},
		"folder":                   {q: Query{Files: list("dir")}, want: "a=ops@a b=ops@b c=c:23"},
		"variables spare -H":       {q: Query{Hosts: list("other web"), Files: list("local.ini")}, want: "other web=ops@web"},
		"one host, two spellings":  {q: Query{Hosts: list("web:2222 192.0.2.1"), Files: list("port.ini")}, want: "web=web:2222 alias=192.0.2.1"},
		"a table gives an address": {q: Query{Hosts: list("web"), Files: list("a.csv a.csv")}, want: "web=192.0.2.1"},
		"two addresses":            {q: Query{Files: list("a.csv b.csv")}, err: `b.csv:2: "web" is 192.0.2.2 here, but 192.0.2.1 at a.csv:2`},
	} {
		t.Run(name, func(t *testing.T) {
			if hosts, err := Select(c.q); c.err != "" {
				expectError(t, hosts, err, c.err)
			} else {
				expect(t, hosts, err, c.want)
			}
		})
	}
}

func TestSecretsDoNotPrint(t *testing.T) {
	h := Host{Name: "web", Password: secret, SudoPassword: secret}
	data, err := json.Marshal(h)
	if text := fmt.Sprintf("%v %+v %#v %s %v", h, h, h, data, err); strings.Contains(text, secret) || err != nil {
		t.Error(text)
	}
}
