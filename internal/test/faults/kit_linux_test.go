package faults

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/castoff-cli/castoff/internal/test/host/need"
	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
)

// The hosts: dash on Linux, and one like macOS, whose sh is bash.
const (
	withProc    = "proc"
	withoutProc = "noproc"
)

// linuxOnly are the commands that the host without /proc lacks.
var linuxOnly = strings.Fields("busctl flock runlevel setsid ss stat systemctl systemd-run timeout")

// A kit is a folder with what all cases share: the fork shim, and for each host a
// PATH on which every command of this machine is the stand-in.
type kit struct {
	*testing.T
	dir string
}

func newKit(t *testing.T) *kit {
	sandbox.Require(t)
	for _, name := range []string{"bash", "busybox", "dash", "perl", "ps", "setsid"} {
		need.Program(t, name)
	}
	k := &kit{t, t.TempDir()}
	k.compile("standin", "-static")
	k.compile("shim.so", "-DSHIM", "-shared", "-fPIC")
	commands := []string{"netstat", "sysctl"}
	for _, folder := range []string{"/usr/bin", "/usr/sbin"} {
		entries, err := os.ReadDir(folder)
		k.check(err)
		for _, entry := range entries {
			commands = append(commands, entry.Name())
		}
	}
	slices.Sort(commands)
	for _, folder := range []string{"case", withProc, withoutProc} {
		k.check(os.Mkdir(filepath.Join(k.dir, folder), 0o755))
	}
	for _, name := range slices.Compact(commands) {
		k.check(os.Symlink("../standin", filepath.Join(k.dir, withProc, name)))
		if !slices.Contains(linuxOnly, name) {
			k.check(os.Symlink("../standin", filepath.Join(k.dir, withoutProc, name)))
		}
	}
	return k
}

func (k *kit) check(err error) {
	k.Helper()
	if err != nil {
		k.Fatal(err)
	}
}

func (k *kit) compile(name string, options ...string) {
	options = append(options, fmt.Sprintf("-DCASE=%q", filepath.Join(k.dir, "case")), "-o", filepath.Join(k.dir, name), "testdata/faults.c")
	if output, err := exec.Command(need.Program(k, "gcc"), options...).CombinedOutput(); err != nil {
		k.Fatalf("build %s: %v\n%s", name, err, output)
	}
}

// orderVariable holds an order, for the copy of the test binary that plays it.
const orderVariable = "CASTOFF_TEST_CASE"

type order struct {
	Kit, Case string
	// Control has stop use a careless scan_trees.
	Control  bool
	Patience time.Duration
}

// A result is what came of one case.
type result struct {
	Case  string
	Calls map[string]int
	// Struck lists the calls that were broken, and Broken the promises.
	Struck, Broken []string
	// Account has the reports and the evidence.
	Account []string
}

func (r result) String() string {
	lines := slices.Concat([]string{r.Case + ": " + strings.Join(r.Broken, "; ")},
		[]string{fmt.Sprintf("struck %d: %q", len(r.Struck), r.Struck[:min(len(r.Struck), 2)]), fmt.Sprint("calls: ", r.Calls)}, r.Account)
	return strings.Join(lines, "\n  ")
}

// play runs a case in namespaces of its own, which take with them all that it leaves.
func (k *kit) play(name string, control bool) result {
	r := result{Case: name}
	text, _ := json.Marshal(order{k.dir, name, control, *patience}) // It is plain data.
	self, err := os.Executable()
	if err == nil {
		ctx, cancel := context.WithTimeout(k.Context(), 5**patience)
		defer cancel()
		// The shell is pid 1, and reaps orphans while it waits.
		cmd := exec.CommandContext(ctx, "/bin/sh", "-c", `"$0"; exit`, self)
		cmd.Env = []string{orderVariable + "=" + string(text), "GOMAXPROCS=1", "GORACE=atexit_sleep_ms=0"}
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Cloneflags: syscall.CLONE_NEWPID | syscall.CLONE_NEWNET, Unshareflags: syscall.CLONE_NEWNS}
		var complaints bytes.Buffer
		cmd.Stderr = &complaints
		if text, err = cmd.Output(); err == nil {
			err = json.Unmarshal(text, &r)
		}
		if complaints.Len() > 0 {
			r.Account = append(r.Account, complaints.String())
		}
	}
	if err != nil {
		r.Broken = append(r.Broken, "the case could not be played: "+err.Error())
	}
	return r
}
