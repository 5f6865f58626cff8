package launcher_test

import (
	"testing"
	"testing/fstest"
	"time"

	"github.com/castoff-cli/castoff/launcher"
	"github.com/castoff-cli/castoff/transport"
)

func TestFingerprint(t *testing.T) {
	type request = launcher.Request
	of := func(change func(*request)) string {
		r := request{Name: "job", Script: []byte("echo a\n"), Env: []string{"A=1"}, FS: fstest.MapFS{"f": {Data: []byte("1")}}}
		change(&r)
		plan, err := launcher.NewPlan(r)
		if err != nil {
			t.Fatal(err)
		}
		return plan.Fingerprint()
	}
	plain := of(func(*request) {})
	if same := of(func(r *request) {
		r.Script, r.Secrets, r.TimeLimit, r.Retries = []byte("echo a\r\n"), []string{"B=2"}, time.Hour, 3
	}); same != plain {
		t.Error("line endings, a secret or a limit changed it")
	}
	for what, change := range map[string]func(*request){
		"script": func(r *request) { r.Script = []byte("echo b\n") },
		"env":    func(r *request) { r.Env = []string{"A=2"} },
		"file":   func(r *request) { r.FS = fstest.MapFS{"f": {Data: []byte("2")}} },
		"cwd":    func(r *request) { r.Cwd = "work" },
		"system": func(r *request) { r.System = true },
		"token":  func(r *request) { r.Token = "2" },
	} {
		if of(change) == plain {
			t.Errorf("another %s did not change it", what)
		}
	}
}

func TestPlanCheck(t *testing.T) {
	plan, err := launcher.NewPlan(launcher.Request{Name: "job", Line: "dir", System: true})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		os       transport.OS
		sudo, ok bool
	}{{"", false, true}, {transport.Windows, false, true}, {transport.Unix, false, false}, {"", true, false}} {
		if err := plan.Check(c.os, c.sudo); (err == nil) != c.ok {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
