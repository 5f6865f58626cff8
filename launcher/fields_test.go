package launcher

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/castoff-cli/castoff/internal/fault"
	"github.com/castoff-cli/castoff/internal/host/protocol"
	"github.com/castoff-cli/castoff/transport"
)

// callFor goes as far as a launch does before it sends anything.
func callFor(r Request, h Host) (c protocol.Call, err error) {
	plan, err := NewPlan(r)
	if err == nil {
		err = h.complete(&c, plan)
	}
	return c, err
}

func TestErrorsNameTheirField(t *testing.T) {
	large, file := strings.Repeat("x", maxWordBytes), fstest.MapFS{"fields_test.go": {}}
	for _, c := range []struct {
		field string
		r     Request
		os    transport.OS
	}{
		{"Name", Request{Name: "a b"}, ""},
		{"Script", Request{Script: []byte{}}, ""},
		{"Program", Request{Program: "p", Line: "l"}, ""},
		{"Args", Request{Args: []string{"\x00"}}, ""},
		{"Args", Request{Args: []string{large}, Env: []string{"A=1"}}, ""},
		{"Env", Request{Env: []string{"1=hush"}}, ""},
		{"Secrets", Request{Secrets: []string{"A=hush" + large}}, ""},
		{"Secrets", Request{Secrets: []string{"hush"}}, ""},
		{"Secrets", Request{Secrets: []string{"A=hush\x00"}}, ""},
		{"Secrets", Request{Secrets: []string{"A=hush"}, Env: []string{"A=1"}}, ""},
		{"Secrets", Request{Secrets: []string{"A=hush\xff"}}, transport.Windows},
		{"Files", Request{Files: []string{"no such file"}}, ""},
		{"FS", Request{Files: []string{"fields_test.go"}, FS: file}, ""},
		{"FS", Request{FS: fstest.MapFS{"../up": {}}}, ""},
		{"FS", Request{FS: fstest.MapFS{"a/NUL": {}}}, transport.Windows},
		{"FS", Request{FS: os.DirFS("no such folder")}, ""},
		{"Cwd", Request{Cwd: "\x00"}, ""},
		{"Interpreter", Request{Interpreter: []string{""}}, ""},
		{"Interpreter", Request{Script: []byte("x"), ScriptName: "a.py"}, transport.Windows},
		{"System", Request{System: true}, transport.Unix},
		{"Detach", Request{Detach: "fork"}, ""},
		{"Detach", Request{Detach: Setsid}, transport.Windows},
		{"TimeLimit", Request{TimeLimit: -1}, ""},
		{"Heartbeat", Request{Heartbeat: time.Millisecond}, ""},
		{"Settle", Request{Settle: maxDuration + 1}, ""},
		{"StartTimeout", Request{StartTimeout: -1}, ""},
		{"Ready", Request{Ready: "port:0"}, ""},
		{"Ready", Request{Ready: "port:localhost:80"}, ""},
		{"Ready", Request{Ready: "port:::1:80"}, ""},
		{"Ready", Request{Ready: "port:[::1]:0"}, ""},
		{"IfRunning", Request{IfRunning: "wait"}, ""},
		{"Group", Request{Group: "a b"}, ""},
		{"Retries", Request{Retries: -1}, ""},
		{"RetryDelay", Request{RetryDelay: -1}, ""},
		{"Reboots", Request{Reboots: -1}, ""},
		{"ForceReboot", Request{ForceReboot: true}, ""},
		{"OKCodes", Request{OKCodes: []int64{1 << 40}}, ""},
		{"Slots", Request{Slots: 2}, ""},
	} {
		if c.r.Name == "" {
			c.r.Name = "job"
		}
		if c.r.Script == nil {
			c.r.Line = "true"
		}
		if _, err := callFor(c.r, Host{OS: c.os}); fault.FieldOf(err) != c.field || strings.Contains(err.Error(), "hush") {
			t.Errorf("want the field %s, and no secret in the text; got %q in: %v", c.field, fault.FieldOf(err), err)
		}
	}
}

func TestSecretsTokensAndFSInTheDigest(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "site")
	if err := os.CopyFS(dir, fstest.MapFS{"a/b": {Data: []byte("text")}}); err != nil {
		t.Fatal(err)
	}
	for _, system := range []transport.OS{transport.Unix, transport.Windows} {
		key := func(r Request) string {
			r.Name, r.Line, r.Env = "job", "true", []string{"B=1"}
			c, err := callFor(r, Host{OS: system})
			if err != nil || len(c.Job.Env) != 1+len(r.Secrets) {
				t.Fatalf("%+v: %v", c.Job, err)
			}
			return c.Job.Key()
		}
		plain := key(Request{})
		if key(Request{Secrets: []string{"A=1", "C=2"}}) != plain {
			t.Errorf("on %s, secrets count", system)
		}
		if one := key(Request{Token: "1"}); one == plain || one == key(Request{Token: "2"}) || one != key(Request{Token: "1"}) {
			t.Errorf("on %s, the token does not count", system)
		}
		if files := key(Request{Files: []string{dir}}); files == plain || files != key(Request{FS: fstest.MapFS{"site/a/b": {Data: []byte("text")}}}) {
			t.Errorf("on %s, it counts where files came from", system)
		}
	}
}

func TestPathsBesideTheScript(t *testing.T) {
	files := []string{"app/lib/util.sh", "./app/lib/util.sh", "app/top.sh", "app/conf", "app/conf/a.ini", "other/b", "app/a/b/", "app"}
	if got := strings.Join(pathsBeside("app/main.sh", files), " "); got != "a/b lib/util.sh" {
		t.Errorf("got %q", got)
	}
}
