package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/test/host/need"
	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
)

// TestLargeSizes plays queues, groups, stops and uploads that hold much of something.
func TestLargeSizes(t *testing.T) {
	t.Parallel()
	plays := map[string]func(*user){"queue": queueWithGaps, "group": groupAmongMany, "leftovers": manyLeftovers, "files": manyFiles}
	for kind, start := range map[string]func(*testing.T) *host{"dash": func(t *testing.T) *host { return goHost(t, login{}) }, "busybox": busyBoxHost} {
		for name, play := range plays {
			t.Run(kind+"/"+name, func(t *testing.T) {
				t.Parallel()
				if kind == "busybox" {
					need.Soak(t)
				}
				play(newLogin(t, start(t)))
			})
		}
	}
}

// queueWithGaps has a queue lose runs from its middle, and a supervisor the sleep that it waits for.
func queueWithGaps(u *user) {
	runs := map[string]row{}
	for _, role := range strings.Fields("a b c d e") {
		runs[role] = u.hold(role, "--if-running=queue", "--heartbeat", "1s").gives(0, "run")
	}
	beside := func(role, name string) string { return filepath.Join(filepath.Dir(u.recordOf(runs[role])), name) }
	last := u.supervisorOf(runs["e"])
	beats := func() {
		before := u.read(beside("e", "heartbeat"))
		sandbox.Until(u, "a heartbeat", func() bool { return u.read(beside("e", "heartbeat")) != before })
	}
	beats()
	u.ask(fmt.Sprintf("kill -KILL $(cat /proc/%[1]d/task/%[1]d/children) || :", last))
	beats()
	beats()

	u.signal("KILL", u.supervisorOf(runs["d"]))
	u.json("stop", "hold", "--run", runs["b"].id()).gives(0, "state=stopped")
	u.json("status", "hold").lists("run="+runs["a"].id(), "position=1 run="+runs["c"].id(), "position=2 run="+runs["e"].id())
	u.tell("a", "exit 0")
	u.awaitBegun("c")
	u.begun("e", 0)
	u.tell("c", "exit 0")
	u.awaitBegun("e")
	u.begun("b", 0)
	u.begun("d", 0)
}

// groupAmongMany has a generated launcher join a group.
func groupAmongMany(u *user) {
	old := u.finish("old", "true").gives(0, "state=succeeded")
	folder := filepath.Dir(filepath.Join(u.seen, u.recordOf(old)))
	jobs := filepath.Dir(filepath.Dir(folder))
	for i := range 200 {
		must(u, os.CopyFS(fmt.Sprintf("%s/old%d/%s", jobs, i, filepath.Base(folder)), os.DirFS(folder)))
	}
	pool := []string{"--group", "pool", "--slots", "2"}
	join := func(name string) *call { return u.hold(name, append(pool, "-n", name)...) }
	join("a").gives(0, "outcome=started")
	u.provision(u.generate(append(pool, "--settle", "0s", "-n", "old7", u.script("hold"), "b")...)).exits(0)
	join("c").gives(0, "outcome=queued position=1")
	join("d").gives(0, "outcome=queued position=2")
	u.tell("b", "exit 0")
	u.awaitBegun("c")
	u.begun("d", 0)
}

// manyLeftovers stops the daemons of several ended runs, and a live run, in one call.
func manyLeftovers(u *user) {
	u.finish("other", "sleep 600 & echo $! >bystander.pid").gives(0, "state=succeeded")
	u.write("polite.sh", `trap 'echo asked >asked; exit' TERM; echo $$ >polite.pid; while :; do sleep 1; done`)
	u.write("deaf.sh", `trap '' TERM; echo $$ >deaf.pid; exec sleep 600`)
	var want []string
	for _, line := range []string{
		"sleep 600 & echo $! >plain.pid",
		"true",
		"setsid env -i sleep 600 & echo $! >hidden.pid",
		"setsid sh polite.sh &",
		"sh deaf.sh &",
	} {
		if r := u.finish("hold", line).gives(0, "state=succeeded"); line != "true" {
			want = append(want, "state=succeeded reason~stopped run="+r.id())
		}
	}
	live := u.hold("live").gives(0, "outcome=started")
	for _, role := range []string{"polite", "deaf", "live"} {
		u.awaitFile(role + ".pid")
	}
	u.living("bystander", "plain", "hidden", "polite", "deaf", "live")
	u.json("stop", "hold", "--daemons", "--grace", "3s").exits(0).lists(append(want, "state=stopped run="+live.id())...)
	u.living("bystander")
	u.awaitFile("asked")
	u.json("stop", "hold").gives(0, "run="+live.id())
}

func manyFiles(u *user) {
	tree := filepath.Join(u.TempDir(), "tree")
	var every []byte
	for b := range 256 {
		every = append(every, byte(b))
	}
	files := map[string][]byte{
		"empty": nil, "bytes": every, "-it's $a\nname é": []byte("-%s\\n'"), "run": []byte("#!/bin/sh\n"),
		"1/large": slices.Repeat(every, 300), "zeros": make([]byte, 20_000), "text": slices.Repeat([]byte("line\n"), 5000),
	}
	for i := range 420 {
		files[fmt.Sprintf("%d/%d", i%7, i)] = fmt.Appendln(nil, i)
	}
	for name, data := range files {
		must(u, os.MkdirAll(filepath.Dir(filepath.Join(tree, name)), 0o755))
		must(u, os.WriteFile(filepath.Join(tree, name), data, 0o644))
	}
	must(u, os.Chmod(filepath.Join(tree, "run"), 0o755))
	r := u.finish("job", `cd "$CASTOFF_FILES/tree" && [ -x run ] && [ ! -x text ]`, "--file", tree).gives(0, "state=succeeded")
	folder := filepath.Dir(filepath.Join(u.seen, u.recordOf(r)))
	for name, data := range files {
		if got := readFile(u.T, filepath.Join(folder, "files/tree", name)); got != string(data) {
			u.Errorf("%q arrived as %.80q", name, got)
		}
	}
	if _, err := os.Stat(filepath.Join(folder, "upload")); err == nil {
		u.Error("the upload was left in the run's folder")
	}
}
