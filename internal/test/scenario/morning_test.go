package scenario

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
)

const week = 7 * 24 * time.Hour

// folderOf is a run's folder, as this machine names it.
func (u *user) folderOf(r row) string { return filepath.Join(u.seen, filepath.Dir(u.recordOf(r))) }

// plantRun makes a run in the released format, with another's record and log.
func (u *user) plantRun(from row, job, folder string) string {
	u.Helper()
	to := filepath.Join(u.folderOf(from), "../..", job, folder)
	must(u, os.MkdirAll(to, 0o700))
	for _, name := range []string{"record", "heartbeat", "log"} {
		must(u, os.WriteFile(filepath.Join(to, name), []byte(readFile(u.T, filepath.Join(u.folderOf(from), name))), 0o600))
	}
	return to
}

func (u *user) editRecord(folder, pattern, with string) {
	u.Helper()
	path := filepath.Join(folder, "record")
	must(u, os.WriteFile(path, regexp.MustCompile(pattern).ReplaceAll([]byte(readFile(u.T, path)), []byte(with)), 0o600))
}

// backdate makes it seem that a run started, wrote and ended so long ago.
func (u *user) backdate(folder string, by time.Duration) {
	u.Helper()
	then := time.Now().Add(-by)
	u.editRecord(folder, `(?m)^(payload \S+ \S+|exit \S+) \d+`, fmt.Sprint("$1 ", then.Unix()))
	paths, err := filepath.Glob(filepath.Join(folder, "*"))
	must(u, err)
	for _, path := range append(paths, folder) {
		must(u, os.Chtimes(path, then, then))
	}
}

func morningAfter(u *user) {
	const secret = "sesame-7"
	once := []string{"--once", "-e", "TOKEN=" + secret}
	old := u.finish("old", "exit 0", once...).gives(0, "state=succeeded log_tail= started_by~@")
	hung := u.run(u.script("hold"), "a", "50% of \u00e9", "two\nlines").gives(0, "state=running")
	u.awaitBegun("a")
	sandbox.Until(u, "the log", func() bool { return u.logOnDisk(hung) != "" })
	bad := u.finish("bad", "echo one&& echo two&& exit 3").gives(3, "log_tail~one log_tail~two")
	twin := bad.id()[:4] + "000000000000"
	u.backdate(u.plantRun(bad, "bad", "00000000-"+twin), 2*week)
	lost := u.plantRun(bad, "lost", "00000001-aaaaaaaaaaaaaaaa")
	u.editRecord(lost, `(?m)^exit .*\n`, "")
	u.editRecord(lost, `(?m)^(supervisor|payload) (\d+) \S+`, "$1 $2 1")
	u.backdate(lost, 2*week)
	u.backdate(u.folderOf(old), 2*week)
	u.backdate(u.folderOf(hung), 2*week)

	rows := u.json("status", "--all", "--tail", "1").exits(0).lists(
		"run="+twin+" command= started_by=", "run="+bad.id()+" command~exit started_by~@ output_age_s=",
		"name=hold state=running log_tail~began", "name=lost state=lost", "name=old log_tail=")
	if got, want := rows[2].get("command"), u.script("hold")+" a '50% of \u00e9' 'two\nlines'"; got != want {
		u.Errorf("the command is %q, want %q", got, want)
	}
	if age, _ := strconv.ParseFloat(rows[2].get("output_age_s"), 64); age < (2*week-time.Minute).Seconds() || age > (2*week+time.Hour).Seconds() {
		u.Errorf("the log has been silent for %v s, want two weeks", age)
	}
	if tail := rows[1].get("log_tail"); tail != "[two]" {
		u.Errorf("--tail 1 gave %q", tail)
	}
	for _, path := range u.inJob("old", "*/about") {
		if strings.Contains(readFile(u.T, path), secret) {
			u.Error("a variable's value was stored")
		}
	}
	u.json("wait", "bad", "--run", bad.id()[:12]).gives(3, "run="+bad.id()+" log_tail~two")
	u.json("rm", "bad", "--missing-ok", "--run", bad.id()[:4]).gives(125, "error~"+twin+" error~"+bad.id())

	// A job goes only when all of it is old and over.
	u.json("rm", "--older-than", "7d").exits(0).lists("name=lost error=", "name=old error=")
	if left := u.inJob("*", "0*"); len(left) != 3 || len(u.inJob("lost", "")) != 0 {
		u.Errorf("these runs are left: %q", left)
	}
	u.finish("old", "exit 0", once...).gives(0, "outcome=skipped run="+old.id())
	u.json("rm", "hold", "--stop", "--grace", "0s").gives(0, "name=hold error= unchanged=")
	if len(u.inJob("hold", "")) != 0 {
		u.Error("rm --stop left the job")
	}
	if u.host.windows {
		return // Calls are dear, and the rest is decided by the client.
	}
	u.living()
	u.json("status", "--state", "failed,lost", "--tail", "5").gives(0, "run="+bad.id()+" log_tail~one")
	u.json("status", "bad", "--state", "running").exits(0).lists()
	u.json("stop", "hold", "--missing-ok").gives(0, "error= unchanged=true")
	u.json("rm", "old", "--stop").gives(0, "error=")
	u.finish("old", "exit 0", once...).gives(0, "outcome=started")
}

func TestOlderThanKeepsWhatIsStillNeeded(t *testing.T) {
	t.Parallel()
	u := newLogin(t, goHost(t, login{}))
	daemon := u.finish("daemon", "setsid sleep 600 & echo $! >daemon.pid; echo up", "--ready", "log:up").gives(0, "state=succeeded")
	product := u.finish("product", "setsid sleep 600 & echo $! >product.pid").gives(0, "state=succeeded")
	u.backdate(u.folderOf(product), 2*week)
	unmarked := u.finish("unmarked", "exit 0").gives(0, "state=succeeded")
	must(t, os.Remove(u.inJob("unmarked", "succeeded.*")[0]))
	u.backdate(u.folderOf(daemon), 2*week)
	u.backdate(u.folderOf(unmarked), 2*week)
	u.json("rm", "unmarked", "--older-than", "15d").gives(0, "unchanged=true")
	u.json("rm", "--older-than", "7d").says("kept daemon", "live processes").exits(0).lists("name=product", "name=unmarked")
	u.living("daemon", "product")
	u.finish("unmarked", "exit 0", "--once").gives(0, "outcome=skipped")
	u.castoff("rm", "daemon", "--stop", "--grace", "0s").exits(0)
	u.living("product")
	u.ask(`kill "$(cat product.pid)"`)
}

var manyJobs = flag.Int("jobs", 1500, "how many jobs TestStatusOfManyJobs lists")

// The host has pids of its own, so they count its forks.
func TestStatusOfManyJobs(t *testing.T) {
	t.Parallel()
	jobs := *manyJobs
	u := newLogin(t, goHost(t, login{machine: ":"}))
	first := u.finish("first", "exit 0").gives(0, "state=succeeded")
	u.hold("a", "--heartbeat", "1h").gives(0, "state=running")
	for i := range jobs {
		folder := filepath.Join(u.folderOf(first), "../..", fmt.Sprint("job-", i))
		must(t, os.Symlink("first", folder))
	}
	lastPID := func() int {
		pid, err := strconv.Atoi(strings.TrimSpace(u.ask("echo $$")))
		must(t, err)
		return pid
	}
	before := lastPID()
	c := u.castoff("status").exits(0).prints(fmt.Sprintf("\n%d runs: %d succeeded, 1 running\n", jobs+2, jobs+1))
	// The payload itself forks five times a second.
	if forks := lastPID() - before; forks > 100+int(5*c.took.Seconds()) || forks < 0 {
		t.Errorf("status took %d forks", forks)
	}
	t.Logf("status took %v", c.took)
	u.castoff("stop", "hold", "--grace", "0s").exits(0)
	must(t, os.RemoveAll(filepath.Join(u.seen, ".castoff")))
}
