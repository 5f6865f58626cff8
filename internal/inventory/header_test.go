package inventory

import (
	"slices"
	"strings"
	"testing"
)

func TestNoHostIsLostInSilence(t *testing.T) {
	for _, c := range []struct{ file, text, want, warning, err string }{
		{file: "list", text: "MAIL\nFILES\nSERVER\nBACKUP\n", want: "MAIL FILES SERVER BACKUP"},
		{file: "a.csv", text: "Mail\nNode\nDNS\nBackup\n", want: "Mail Node DNS Backup"},
		{file: "a.csv", text: "hostname\nserver\nb\n", want: "server b"},
		{file: "list", text: "SERVER\nBACKUP\n", err: `list:1: cannot tell whether "SERVER" is a heading or a host`},
		{file: "a.csv", text: "server\nbackup\n", err: "write ssh://server"},
		{file: "list", text: "ssh://SERVER\nBACKUP\n", want: "ssh://SERVER=SERVER BACKUP"},
		{file: "list", text: "MAIL\nHOST\nBACKUP\n", err: "list:1: cannot tell whether this is a host or a title"},
		{file: "list", text: "mail ops\nname\nbackup\n", err: "list:1: cannot tell whether this is a host or a title"},
		{file: "list", text: "HOST\nGUEST\n", want: "GUEST", warning: `list:1: "HOST" is treated as a heading`},
		{file: "a.csv", text: "web,ops\nserver,ops\ndb,ops\n", err: "a.csv:1: cannot tell whether this is a host or a title"},
		{file: "a.csv", text: "server,ops\ndb,ops\n", want: "db"},
		{file: "a.csv", text: "web1\nhost,user\ndb,\n", err: "a.csv:1: cannot tell whether this is a host or a title"},
		{file: "a.csv", text: "web[1:3]\nhost,user\ndb,\n", err: "a.csv:1: cannot tell whether this is a host or a title"},
		{file: "a.csv", text: "MAIL,\nhost,user\ndb,\n", want: "db", warning: `a.csv:1: "MAIL" is treated as a title`},
		{file: "a.csv", text: "Our hosts\n2024-01-02\nhost,user\ndb,\n", want: "db"},
		{file: "a.csv", text: "host,Admin Account,Support\ndb,ops,x\n", err: `whether "Admin Account" holds the user`},
		{file: "a.json", text: `{"MAIL": "192.0.2.1", "SERVER": "192.0.2.2"}`, err: "one host or a map of hosts"},
		{file: "a.json", text: `{"web": {"value": ["192.0.2.1"]}, "ssh_endpoint": {"value": "192.0.2.2"}}`, err: `"ssh_endpoint"`},
		{file: "list", text: "mail files\nbackup print\n", err: `list:1: cannot tell whether "files" is the user`},
		{file: "list", text: "a ops\nb ops\n192.0.2.1 web1\n", err: `list:3: cannot tell whether "web1" is the user`},
		{file: "list", text: "a ops\nb ops\nc\nann@d\n", want: "ops@a ops@b c ann@d"},
		{file: "in/more.txt", text: "b\n", err: "more.txt: cannot tell"},
	} {
		t.Run(c.text, func(t *testing.T) {
			write(t, map[string]string{c.file: c.text, "in/hosts": "a"})
			path, _, _ := strings.Cut(c.file, "/")
			hosts, warnings, err := warned(Query{Files: []string{path}})
			if c.err != "" {
				expectError(t, hosts, err, c.err)
				return
			}
			expect(t, hosts, err, c.want)
			expectWarnings(t, warnings, slices.DeleteFunc([]string{c.warning}, func(s string) bool { return s == "" })...)
		})
	}
}
