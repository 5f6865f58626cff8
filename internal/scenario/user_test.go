//go:build unix

package scenario

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/testhost/sandbox"
)

func TestMain(m *testing.M) {
	// These tests mostly wait. A -parallel on the command line is read later, and wins.
	_ = flag.Set("test.parallel", "12")
	sandbox.Main(m)
}

// A user has a folder on this machine, and a working folder on one host.
type user struct {
	*testing.T
	host   *host
	folder string // on this machine, with a copy of testdata
	work   string // as the host names it
	seen   string // work as this machine names it, if it can
	dir    string // the job directory, as the host names it
	// flags and env are added to every call.
	flags, env []string
}

// newUser shares a host with others: it has a job directory of its own.
func newUser(t *testing.T, h *host) *user {
	t.Helper()
	name := "castoff-test-" + strings.ToLower(rand.Text()[:8])
	u := &user{T: t, host: h, folder: scratch(t), work: h.join(h.home, name)}
	u.dir = h.join(u.work, "jobs")
	u.flags = []string{"--dir", u.dir}
	must(t, os.CopyFS(u.folder, os.DirFS("testdata")))
	if h.seen != "" {
		u.seen = filepath.Join(h.seen, name)
		must(t, os.Mkdir(u.seen, 0o755))
	} else {
		h.ask(t, h.home, "mkdir "+name)
	}
	t.Cleanup(u.stopJobs)
	return u
}

// newLogin has the host's login to itself: it works in the home folder, with
// the default job directory.
func newLogin(t *testing.T, h *host) *user {
	t.Helper()
	u := &user{T: t, host: h, folder: scratch(t), work: h.home, seen: h.seen, dir: h.join(h.home, ".castoff")}
	must(t, os.CopyFS(u.folder, os.DirFS("testdata")))
	t.Cleanup(u.stopJobs)
	return u
}

// scratch makes a folder that goes with the sandbox, once nothing can be writing to it.
func scratch(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "")
	must(t, err)
	dir, err = filepath.EvalSymlinks(dir)
	must(t, errors.Join(err, os.Chmod(dir, 0o755)))
	return dir
}

func (u *user) stopJobs() {
	if u.host.windows && !u.Failed() {
		return // Calls are dear there, and scenarios end their own jobs.
	}
	for _, r := range u.json("status").rows() {
		if r.get("heartbeat_age_s") != "" || r.matches("state=lost") || u.Failed() && r.id() != "" {
			u.castoff("stop", r.get("name"), "--grace", "0s").wait()
		}
	}
}

// pick chooses by the host's system.
func (u *user) pick(unix, windows string) string {
	if u.host.windows {
		return windows
	}
	return unix
}

// script names a payload in testdata.
func (u *user) script(name string) string { return name + u.pick(".sh", ".ps1") }

// castoff starts a verb on the user's host.
func (u *user) castoff(verb string, args ...string) *call {
	u.Helper()
	return u.feed("", verb, args...)
}

func (u *user) feed(stdin, verb string, args ...string) *call {
	u.Helper()
	words := slices.Concat([]string{sandbox.Castoff(u), verb}, u.host.flags, u.flags)
	if verb == "run" && u.work != u.host.home {
		words = append(words, "--cwd", u.work)
	}
	if verb == "run" && u.host.windows {
		words = append(words, "--start-timeout", "3m")
	}
	return startCall(u.T, u.folder, slices.Concat(u.host.env, u.env), stdin, append(words, args...)...)
}

func (u *user) json(verb string, args ...string) *call {
	u.Helper()
	return u.castoff(verb, append([]string{"--json"}, args...)...)
}

// run is `castoff run --json`, which does not settle unless args say so.
func (u *user) run(args ...string) *call {
	u.Helper()
	return u.json("run", append([]string{"--settle", "0s"}, args...)...)
}

// hold runs the payload that does what [user.tell] says to role.
func (u *user) hold(role string, flags ...string) *call {
	u.Helper()
	return u.run(slices.Concat(flags, []string{u.script("hold"), role})...)
}

func (u *user) tell(role, line string) {
	u.Helper()
	u.write(role+".do", line+"\n")
}

func (u *user) awaitBegun(role string) {
	u.Helper()
	u.awaitFile(role + ".began")
}

// begun checks how many copies of a role have started.
func (u *user) begun(role string, want int) {
	u.Helper()
	if got := strings.Count(u.read(role+".began"), "began"); got != want {
		u.Fatalf("%s has started %d times, want %d", role, got, want)
	}
}

// awaitStatus polls until a job's only row meets the conditions.
func (u *user) awaitStatus(name, conditions string) row {
	u.Helper()
	var rows []row
	defer func() {
		if u.Failed() {
			u.Logf("last status: %v", rows)
		}
	}()
	sandbox.Until(u, name+" to have "+conditions, func() bool {
		rows = u.json("status", name).rows()
		return len(rows) == 1 && rows[0].matches(conditions)
	})
	return rows[0]
}

// save writes a file on this machine, and returns its name.
func (u *user) save(name, text string) string {
	u.Helper()
	path := filepath.Join(u.folder, name)
	must(u, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)))
	return name
}

// write puts a whole file at once into the working folder.
func (u *user) write(name, text string) {
	u.Helper()
	if u.seen != "" {
		path := filepath.Join(u.seen, name)
		must(u, errors.Join(os.WriteFile(path+".new", []byte(text), 0o644), os.Rename(path+".new", path)))
		return
	}
	u.ask(fmt.Sprintf(u.pick(
		`echo %[2]s | base64 -d >%[1]s.new && mv %[1]s.new %[1]s`,
		`[IO.File]::WriteAllBytes("$PWD\%[1]s.new", [Convert]::FromBase64String('%[2]s')); Move-Item -Force %[1]s.new %[1]s`,
	), name, base64.StdEncoding.EncodeToString([]byte(text))))
}

// read returns a file below the working folder, or nothing if there is none.
func (u *user) read(name string) string {
	u.Helper()
	if u.seen == "" {
		return u.ask(fmt.Sprintf(u.pick(`[ ! -e '%[1]s' ] || cat '%[1]s'`, `if (Test-Path '%[1]s') { Get-Content '%[1]s' }`), name))
	}
	data, err := os.ReadFile(filepath.Join(u.seen, name))
	if !errors.Is(err, fs.ErrNotExist) {
		must(u, err)
	}
	return string(data)
}

func (u *user) awaitFile(name string) (text string) {
	u.Helper()
	sandbox.Until(u, name, func() bool { text = u.read(name); return text != "" })
	return text
}

// recordOf names a run's record, from the working folder.
func (u *user) recordOf(r row) string {
	u.Helper()
	path, ok := strings.CutPrefix(r.get("heartbeat_path"), u.work)
	if !ok {
		u.Fatalf("the heartbeat of %v is not below %s", r, u.work)
	}
	return filepath.Join(filepath.Dir(strings.ReplaceAll(path[1:], `\`, "/")), "record")
}

func (u *user) supervisorOf(r row) (pid int) {
	u.Helper()
	record := u.read(u.recordOf(r))
	_, line, _ := strings.Cut(record, "\nsupervisor ")
	if _, err := fmt.Sscan(line, &pid); err != nil || pid <= 1 {
		u.Fatalf("no supervisor in the record:\n%s", record)
	}
	return pid
}

// ask runs a line in the working folder, and returns its output.
func (u *user) ask(line string) string {
	u.Helper()
	return u.host.ask(u.T, u.work, line)
}

// living checks which of the processes that have made a ROLE.pid file are alive.
// On Windows, which soon reuses a pid, they hold that file open instead.
func (u *user) living(roles ...string) {
	u.Helper()
	got := strings.Fields(u.ask(u.pick(
		`for f in *.pid; do
			read -r p <"$f" || exit
			if kill -0 "$p" 2>/dev/null && ! grep -qs ') Z' "/proc/$p/stat"; then echo "${f%.pid}"; fi
		done`,
		`foreach ($f in Get-Item *.pid) { try { [IO.File]::Open($f.FullName, 'Open', 'Write', 'None').Dispose() } catch { $f.BaseName } }`,
	)))
	slices.Sort(got)
	slices.Sort(roles)
	if !slices.Equal(got, roles) {
		u.Fatalf("alive: %q, want %q", got, roles)
	}
}
