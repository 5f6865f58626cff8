package scenario

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
)

// deploy runs a version of one job to its end.
func (u *user) deploy(version string, flags ...string) *call {
	u.Helper()
	return u.finish("job", "echo began "+version+">>a.began", flags...)
}

// age has the runs of a job end long ago.
func (u *user) age(name string) {
	for _, path := range u.inJob(name, "*/record") {
		must(u, os.WriteFile(path, regexp.MustCompile(`exit (\S+) \d+`).ReplaceAll([]byte(readFile(u.T, path)), []byte("exit $1 1700000000")), 0o600))
	}
}

func rollback(u *user) {
	old := u.deploy("old", "--once").gives(0, "outcome=started").id()
	newer := u.deploy("new", "--once").gives(0, "outcome=started differs=[script]").id()
	u.deploy("old", "--once").says("--once=latest", "--once=ever").gives(125, "outcome=refused error~new error~"+newer)
	u.deploy("old", "--once=ever").gives(0, "outcome=skipped run="+old)
	u.begun("a", 2)
	again := u.deploy("old", "--once=latest").gives(0, "outcome=started state=succeeded").id()
	u.deploy("old", "--once=latest").gives(0, "outcome=skipped differs= run="+again)
	u.begun("a", 3)
}

func onceAfterRemoval(u *user) {
	first := u.deploy("old", "--once").gives(0, "outcome=started")
	old, newer := first.id(), u.deploy("new", "--once").gives(0, "outcome=started").id()
	u.castoff("rm", "job", "--run", newer).exits(0)
	u.json("wait", "job", "--request", first.get("request")).gives(125, "error~removed")
	u.deploy("old", "--once").gives(125, "outcome=refused error~"+newer)

	newer = u.deploy("new", "--once").gives(0, "outcome=started log_path~00000003-").id()
	u.age("job")
	u.castoff("rm", "--older-than", "1d").exits(0).says("job removed")
	remembers := func() {
		u.deploy("old", "--once").gives(125, "outcome=refused error~"+newer)
		u.deploy("new", "--once").gives(0, "outcome=skipped run="+newer)
	}
	remembers()

	// An earlier release has left only the markers.
	must(u, os.Remove(u.inJob("job", "last")[0]))
	for _, marker := range u.inJob("job", "succeeded.*") {
		if strings.HasPrefix(readFile(u.T, marker), old) {
			must(u, os.Chtimes(marker, time.Time{}, time.Now().Add(-time.Hour)))
		}
	}
	remembers()
	u.begun("a", 3)
}

func cancelledIsNotLatest(u *user) {
	running := u.hold("a", "--once").gives(0, "outcome=started")
	cancelled := u.hold("b", "--if-running", "queue").gives(0, "outcome=queued")
	u.json("stop", "hold", "--run", cancelled.id()).gives(0, "state=stopped")
	u.castoff("wait", "hold", "--timeout", "1s").exits(124)
	sandbox.Until(u, "the cancelled run to end", func() bool { return u.hasLine(cancelled, "exit") })
	for number := 3; number <= 13; number++ {
		u.copyRun(cancelled, number, "")
	}
	u.tell("a", "exit 0")
	sandbox.Until(u, "the first run to end", func() bool { return u.hasLine(running, "exit") })
	u.json("wait", "hold").gives(0, "state=succeeded run="+running.id())
	// A stop prunes.
	for _, verb := range []string{"stop", "status", "output"} {
		u.json(verb, "hold").gives(0, "run="+running.id())
	}
	u.castoff("logs", "hold").exits(0).prints("a began")
	u.hold("a", "--once").gives(0, "outcome=skipped run="+running.id())
}

// differentRequest does what the refusals say.
func differentRequest(u *user) {
	u.finish("hold", "exit 0").gives(0, "state=succeeded")
	u.hold("a", "-e", "A=1").gives(0, "outcome=started")
	u.hold("a", "-e", "A=2").gives(125, "outcome=refused differs=[variables] error~variables")
	refusal := u.hold("b", "-e", "A=1", "--file", "show.sh")
	if hint := refusal.gives(125, "outcome=refused error~files error~arguments hint~--if-running").get("hint"); strings.Contains(refusal.all(), "--once") {
		refusal.fatal("--once would be refused too: %s", hint)
	}

	hint := u.finish("hold", "exit 0", "--once").gives(125, "outcome=refused").get("hint")
	flags := strings.Fields(regexp.MustCompile(`--once=latest( --if-running \w+)?`).FindString(hint))
	u.run(append(flags, "-n", "hold", "--interpreter", u.pick("sh", "cmd"), "-c", u.pick("", "@")+"exit 0")...).gives(0, "outcome=queued")
	u.tell("a", "exit 0")
	u.json("wait", "hold").gives(0, "state=succeeded")
}

func oldResultsGo(u *user) {
	line := u.pick(`echo data >"$CASTOFF_RESULTS/dump"`, `echo data>"%CASTOFF_RESULTS%\dump"`)
	first := u.finish("job", line, "--once").gives(0, "state=succeeded")
	for number := 2; number <= 10; number++ {
		u.copyRun(first, number, "")
	}
	last := u.finish("job", line, "-e", "A=1").gives(0, "state=succeeded")
	sandbox.Until(u, "the first run to be pruned", func() bool { return u.inJob("job", "retained-*") != nil })
	if rows := u.json("status", "--all").exits(0).rows(); len(rows) != 11 || rows[0].id() != first.id() {
		u.Errorf("what has been retained is not listed first: %v", rows)
	}
	u.age("job")
	u.castoff("rm", "--older-than", "1d").exits(0).says("job removed")
	if left := u.inJob("job", "*-*"); left != nil {
		u.Errorf("rm has left %s", left)
	}
	u.finish("job", line, "-e", "A=1", "--once").gives(0, "outcome=skipped run="+last.id())
}

func filesBeside(u *user) {
	script := u.save("app/"+u.script("main"), u.pick(
		`cd "$(dirname "$0")"; cat top.txt util.txt lib/util.txt conf/a.txt; find . -type l; ls "$CASTOFF_FILES"`,
		`cd $PSScriptRoot; cat top.txt, util.txt, lib\util.txt, conf\a.txt; ls -Name $env:CASTOFF_FILES | sort`))
	u.save("app/conf/a.txt", "conf\n")
	flags := []string{"--file", u.save("app/top.txt", "top\n"), "--file", u.save("app/lib/util.txt", "util\n"),
		"--file", "app/conf", "--file", u.save("other/"+u.script("main"), "exit 9\n"), script}
	want := "top\nutil\nutil\nconf\nconf\n" + u.script("main") + "\ntop.txt\nutil.txt\n"
	u.castoff("run", append([]string{"--follow"}, flags...)...).exits(0).prints(want)
	u.provision(u.generate(append([]string{"-n", "generated", "--settle", "10m"}, flags...)...)).exits(0)
	u.castoff("logs", "generated").exits(0).prints(want)
}

// launcherWithSecret has a secret that is read on the host, beside a variable that is no secret.
func launcherWithSecret(u *user) {
	set := func(name, value string) string { return u.pick("export ", "@set ") + name + "=" + value + "\n" }
	flags := []string{"--once", "--settle", "10m", "--secret", "TOKEN", "-e", "CODE", "-n", "job", "-c", `echo "is ` + u.variable("TOKEN") + `"; exit ` + u.variable("CODE")}
	script := u.generate(flags...)
	failed := u.provision(set("TOKEN", "hush-1") + set("CODE", "3") + script).says("its log is")
	assertNotIn(u.T, "the output", failed.all(), "hush-1")
	u.castoff("logs", "job").exits(0).prints("is hush-1")
	started := u.provision(set("TOKEN", "hush-1") + set("CODE", "0") + script).exits(0)
	started.says("request " + u.json("status", "job").gives(0, "request").get("request"))
	u.provision(set("TOKEN", "hush-2") + set("CODE", "0") + script).exits(0).says("skipped")
}

// foresees checks what a dry run says, and that it leaves the job directory as it was.
func (u *user) foresees(conditions string, dryRun func() *call) {
	u.Helper()
	look := func() map[string]string {
		if u.seen == "" {
			return nil
		}
		tree := map[string]string{}
		must(u, filepath.WalkDir(u.seen, func(path string, e os.DirEntry, err error) error {
			// On Windows this goes when a stop that is under way ends the payload.
			if filepath.Base(path) == "alive" {
				return nil
			}
			// A live run writes its heartbeat and its log.
			if tree[path] = ""; err == nil && e.Type().IsRegular() && !regexp.MustCompile(`(heartbeat|log)$`).MatchString(path) {
				tree[path] = readFile(u.T, path)
			}
			return err
		}))
		return tree
	}
	before := look()
	c := dryRun()
	c.lists(conditions)
	if after := look(); !maps.Equal(before, after) {
		maps.DeleteFunc(after, func(path, text string) bool { was, ok := before[path]; return ok && was == text })
		c.fatal("it has removed files, or changed these: %q", after)
	}
}

// dryRun has the hosts on which any other call writes: a new one, and one with a launch that died.
func dryRun(u *user) {
	launch := func() *call { return u.deploy("new", "--dry-run", "--file", "show.sh") }
	u.foresees("would=start", launch)
	u.foresees("would=refuse error~missing", func() *call { return u.run("--dry-run", "--exec", u.host.join(u.work, "missing.exe")) })

	first := u.deploy("old").gives(0, "state=succeeded")
	u.copyRun(first, 2, "")
	record := u.inJob("job", "00000002-*/record")[0]
	born, _, _ := strings.Cut(readFile(u.T, record), "supervisor ")
	must(u, errors.Join(os.WriteFile(record, []byte(born), 0o600), os.Truncate(filepath.Dir(record)+"/heartbeat", 0)))
	sandbox.Until(u, "the supervisor to end", func() bool { return u.hasLine(first, "exit") })
	u.foresees("would=start differs~script differs~files", launch)
	u.begun("a", 1)
}

func TestLauncherWithoutHome(t *testing.T) {
	t.Parallel()
	u := newUser(t, localHost(t))
	u.write("launch.sh", u.generate("--settle", "10m", "-n", "job", "--exec", "env"))
	u.ask("env -i PATH=$PATH sh launch.sh")
	account := strings.Split(strings.TrimSpace(u.ask(`getent passwd "$(id -u)"`)), ":")
	u.hasGiven("job", []string{"USER=" + account[0], "LOGNAME=" + account[0], "HOME=" + account[5], "SHELL=" + account[6]})
}
