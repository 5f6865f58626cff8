//go:build linux

package provider

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/castoff-cli/castoff/internal/test/host/need"
	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
	"github.com/castoff-cli/castoff/internal/test/host/sshd"
	"github.com/castoff-cli/castoff/internal/test/plain"
)

func TestMain(m *testing.M) { sandbox.Main(m) }

// commandLimit is for an apply to an emulated host on a very busy machine.
const commandLimit = 15 * time.Minute

var installed struct {
	sync.Once
	dir, failure string
}

// plugins returns a .terraform.d that has the provider.
func plugins(t *testing.T) string {
	installed.Do(func() {
		installed.dir = scratch(t)
		// `go test` notes what is opened, and so does not answer from its cache after a change.
		for _, top := range []string{"provider", "packaging", "fleet", "internal", "launcher", "scripts", "transport"} {
			_ = filepath.WalkDir(filepath.Join(sandbox.Checkout(t), top), func(string, fs.DirEntry, error) error { return nil })
		}
		out, err := exec.Command("make", "-C", sandbox.Checkout(t), "provider", "VERSION=1.2.3", "MIRROR="+installed.dir+"/plugins").CombinedOutput()
		if err != nil {
			installed.failure = fmt.Sprintf("make provider: %v\n%s", err, out)
		}
	})
	if installed.failure != "" {
		t.Fatal(installed.failure)
	}
	return installed.dir
}

// A desk is a folder with a configuration, and a user who has no castoff binary.
type desk struct {
	*testing.T
	tool, home, dir string
	env             []string
	// key logs in to every host.
	key string
}

var onlyTool = flag.String("tool", "", "terraform or tofu, in place of each test's usual program")

// eachTool runs a test under the program named, or in `make soak` under both.
func eachTool(t *testing.T, usual string, test func(*desk)) {
	t.Parallel()
	for _, tool := range []string{"terraform", "tofu"} {
		if tool == cmp.Or(*onlyTool, usual) || need.Soaking() {
			t.Run(tool, func(t *testing.T) { test(newDesk(t, tool)) })
		}
	}
}

func newDesk(t *testing.T, tool string) *desk {
	// Jobs that a test leaves end with the namespace.
	sandbox.Require(t)
	need.Program(t, "make")
	d := &desk{T: t, tool: need.Program(t, tool), home: scratch(t), dir: scratch(t)}
	must(t, os.Symlink(plugins(t), d.home+"/.terraform.d"))
	write(t, d.home+"/.terraformrc", "disable_checkpoint = true\n")
	// A very busy or emulated sshd can be silent for long.
	write(t, d.home+"/.ssh/config", "ConnectTimeout 180\nServerAliveInterval 40\n")
	d.key = d.home + "/key"
	sshd.Keygen(t, "-t", "ed25519", "-N", "", "-f", d.key)
	// If the provider were not found, the search for it would end at this server.
	proxy := refusingProxy(t)
	d.env = []string{
		"HOME=" + d.home, "PATH=/usr/bin:/bin", "TMPDIR=" + os.TempDir(), "HTTPS_PROXY=" + proxy,
		"CHECKPOINT_DISABLE=1", "TF_INPUT=0", "TF_CLI_ARGS=-no-color", "TF_VAR_private_key=" + read(t, d.key),
	}
	return d
}

// addHost starts a real sshd with a home of its own.
func (d *desk) addHost(lines ...string) *sshd.Server {
	d.Helper()
	return sshd.OpenSSH(d, sshd.Config{Home: scratch(d), Lines: append(lines, "MaxStartups 100"), Prepare: func(s *sshd.Server) {
		write(d, s.AuthorizedKeys, read(d, d.key+".pub"))
	}})
}

func spec(s *sshd.Server) string { return s.User + "@" + s.Addr }

// configure writes main.tf, beside the example's provider block.
func (d *desk) configure(format string, args ...any) {
	d.Helper()
	first := read(d, d.dir+"/main.tf") == ""
	write(d, d.dir+"/main.tf", fmt.Sprintf(format, args...))
	if first {
		write(d, d.dir+"/provider.tf", read(d, example(d)+"/provider.tf")+"variable \"private_key\" { sensitive = true }\n")
		d.run("init")
	}
}

func example(t testing.TB) string { return sandbox.Checkout(t) + "/examples/terraform/provider" }

// A command is Terraform at work, in a process group of its own.
type command struct {
	*exec.Cmd
	d    *desk
	log  string
	done chan struct{}
}

func (d *desk) start(args ...string) *command {
	d.Helper()
	if args[0] == "apply" || args[0] == "destroy" {
		args = append([]string{args[0], "-auto-approve"}, args[1:]...)
	}
	log, err := os.CreateTemp("", "output")
	must(d, err)
	defer func() { _ = log.Close() }()
	c := &command{exec.Command(d.tool, args...), d, log.Name(), make(chan struct{})}
	c.Dir, c.Env, c.Stdout, c.Stderr, c.SysProcAttr = d.dir, d.env, log, log, &syscall.SysProcAttr{Setsid: true}
	must(d, c.Start())
	limit := time.AfterFunc(commandLimit, func() { c.signal(syscall.SIGKILL) })
	go func() {
		_ = c.Wait() // ProcessState has the result.
		limit.Stop()
		close(c.done)
	}()
	return c
}

// signal reaches the provider too, as Ctrl-C or a cancelled CI job does.
func (c *command) signal(s syscall.Signal) { _ = syscall.Kill(-c.Process.Pid, s) }

// until waits for something that the command is to bring about before it ends.
func (c *command) until(what string, done func() bool) {
	c.d.Helper()
	sandbox.Within(c.d, commandLimit, what, func() bool {
		select {
		case <-c.done:
			c.d.Fatalf("it ended before %s:\n%s", what, read(c.d, c.log))
		default:
		}
		return done()
	})
}

// end returns the output with single spaces, since Terraform wraps its errors.
func (c *command) end() (output string, code int) {
	<-c.done
	output = read(c.d, c.log)
	c.d.Logf("$ %s\n%s", strings.Join(c.Args, " "), output[max(0, len(output)-3000):])
	return strings.Join(strings.Fields(output), " "), c.ProcessState.ExitCode()
}

func (c *command) exits(want int) string {
	c.d.Helper()
	output, code := c.end()
	if code != want {
		c.d.Fatalf("%s: exit code %d, want %d", c.Args[1:], code, want)
	}
	return output
}

func (d *desk) run(args ...string) string  { d.Helper(); return d.start(args...).exits(0) }
func (d *desk) fail(args ...string) string { d.Helper(); return d.start(args...).exits(1) }

// quietPlan requires a plan with no changes.
func (d *desk) quietPlan() string { d.Helper(); return d.run("plan", "-detailed-exitcode") }

// An instance is what the state holds of a resource.
type instance struct {
	RunID          string `json:"run_id"`
	ExitCode       *int64 `json:"exit_code"`
	State, Outcome string
	Missing        bool
	Outputs        map[string]string
}

// state reads the file, which costs no command. The keys are as "castoff_job.seed".
func (d *desk) state() map[string][]instance {
	d.Helper()
	var file struct {
		Resources []struct {
			Mode, Type, Name string
			Instances        []struct{ Attributes instance }
		}
	}
	all := map[string][]instance{}
	if text := read(d, d.dir+"/terraform.tfstate"); text != "" {
		must(d, json.Unmarshal([]byte(text), &file))
	}
	for _, r := range file.Resources {
		if r.Mode == "data" {
			r.Type = "data." + r.Type
		}
		for _, i := range r.Instances {
			all[r.Type+"."+r.Name] = append(all[r.Type+"."+r.Name], i.Attributes)
		}
	}
	return all
}

func (d *desk) only(address string) instance {
	d.Helper()
	all := d.state()[address]
	if len(all) != 1 {
		d.Fatalf("the state has %d of %s", len(all), address)
	}
	return all[0]
}

// holds waits for a file to have just this text.
func (d *desk) holds(path, want string) {
	d.Helper()
	sandbox.Until(d, fmt.Sprintf("%s to hold %q", path, want), func() bool { return len(read(d, path)) >= len(want) })
	if got := read(d, path); got != want {
		d.Fatalf("%s holds %q, want %q", path, got, want)
	}
}

// alive counts the live processes among those whose ids a file lists.
func (d *desk) alive(path string) (count int) {
	for pid := range strings.FieldsSeq(read(d, path)) {
		if line, _ := os.ReadFile("/proc/" + pid + "/cmdline"); len(line) > 0 {
			count++
		}
	}
	return count
}

// processes requires a file to list that many process ids, of which that many live.
func (d *desk) processes(path string, started, alive int) {
	d.Helper()
	if all := len(strings.Fields(read(d, path))); all != started || d.alive(path) != alive {
		d.Fatalf("%s: %d started and %d live, want %d and %d", filepath.Base(path), all, d.alive(path), started, alive)
	}
}

func (d *desk) loseState() { d.Helper(); must(d, os.Remove(d.dir+"/terraform.tfstate")) }

// castoff runs the command line against a host.
func (d *desk) castoff(host *sshd.Server, verb string, args ...string) string {
	d.Helper()
	cmd := exec.Command(sandbox.Castoff(d), append([]string{verb, "-H", spec(host), "--key", d.key}, args...)...)
	cmd.Dir, cmd.Env = d.dir, d.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		d.Fatalf("%v: %v\n%s", cmd.Args, err, out)
	}
	return string(out)
}

var scratch, read, write, contains, must = plain.Scratch, plain.Read, plain.Write, plain.Contains, plain.Must
