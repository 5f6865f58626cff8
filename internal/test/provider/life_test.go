//go:build linux

package provider

import (
	"archive/zip"
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/castoff-cli/castoff/internal/test/host/relay"
	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
	"github.com/castoff-cli/castoff/internal/test/host/sshd"
)

func TestWhatRunsAJobAgain(t *testing.T) {
	eachTool(t, "terraform", func(d *desk) {
		host, starts := d.addHost(), ""
		// One job has ended by the next apply, and the other still runs.
		configure := func(word, more string) {
			d.configure(`resource "castoff_job" "a" {
  for_each = { done = "true", live = "exec sleep 3600" }
  host     = %q
  name     = each.key
  script   = "echo %s$(cat $CASTOFF_FILES/mark) >>$HOME/$CASTOFF_NAME; echo up; ${each.value}"
  file     = ["mark"]
  ready    = "log:up"
  wait     = each.key == "done" ? "exit" : "ready"
  %s
}`, spec(host), word, more)
		}
		expect := func(more string) {
			d.Helper()
			starts += more
			d.holds(host.Home+"/done", starts)
			d.holds(host.Home+"/live", starts)
		}
		write(d, d.dir+"/mark", "")
		for _, word := range []string{"A", "B", "A"} {
			configure(word, "")
			d.run("apply")
			expect(word + "\n")
		}
		d.run("apply", `-replace=castoff_job.a["done"]`, `-replace=castoff_job.a["live"]`)
		expect("A\n")
		write(d, d.dir+"/mark", "+")
		d.run("apply")
		expect("A+\n")

		// A new key, new timeouts, and another address of the same machine.
		before := d.state()["castoff_job.a"]
		write(d, host.AuthorizedKeys, read(d, host.AuthorizedKeys)+read(d, host.KeyFile+".pub"))
		host.Addr = relay.New(d, host.Addr, nil).Addr
		configure("A", fmt.Sprintf("private_key = file(%q)\nconnect_timeout = \"4m\"\nstart_timeout = 600", host.KeyFile))
		contains(d, d.run("apply"), "2 changed")
		for i, after := range d.state()["castoff_job.a"] {
			if after.RunID != before[i].RunID {
				d.Errorf("%+v has become %+v", before[i], after)
			}
		}
		expect("")

		// A change that failed has still stopped the live run, so taking it back runs again.
		configure("C >/dev/null; exit 3; ", "")
		contains(d, d.fail("apply"), "failed with exit code 3")
		configure("A", "")
		d.run("apply")
		expect("A+\n")
	})
}

const forgetUnreachable = `provider "castoff" { forget_unreachable = true }`

func TestDestroy(t *testing.T) {
	eachTool(t, "tofu", func(d *desk) {
		here, away := d.addHost(), d.addHost()
		way := relay.New(d, away.Addr, nil)
		d.configure(`resource "castoff_job" "a" {
  for_each   = { tree = %q, kept = %[1]q, gone = %q }
  host       = each.value
  name       = each.key
  on_destroy = each.key == "kept" ? "keep" : null
  ready      = "log:up"
  grace      = 1
  script     = <<-EOT
    note() { echo "$1" >>"$HOME/$CASTOFF_NAME"; }
    (setsid sleep 3600 & note $!)
    (trap '' TERM; exec sleep 3600) & note $!
    note $$; echo up; wait
  EOT
}
resource "castoff_job" "idle" {
  host    = %[2]q
  name    = "idle"
  command = "true"
  wait    = "exit"
}`, spec(here), away.User+"@"+way.Addr)
		d.run("apply")
		alive := func(name string) int { return d.alive(here.Home + "/" + name) }
		if alive("tree") != 3 {
			d.Fatalf("%d of the tree's processes are alive", alive("tree"))
		}
		if way.Connections() != 1 {
			d.Errorf("two jobs on one host took %d connections", way.Connections())
		}
		way.Close()
		contains(d, d.quietPlan(), "Cannot refresh job gone")
		contains(d, d.fail("destroy"), "Cannot stop job gone", "forget_unreachable = true", "The records of job idle")
		if left := d.only("castoff_job.a"); left.State != "running" {
			d.Errorf("the state has %+v", left)
		}
		write(d, d.dir+"/override.tf", forgetUnreachable)
		contains(d, d.run("destroy"), "Job gone on "+away.User+"@"+way.Addr+" was not stopped", "1 destroyed")
		if alive("tree") != 0 || alive("kept") != 3 {
			d.Errorf("alive: %d of the tree, and %d of what was to be kept", alive("tree"), alive("kept"))
		}
	})
}

// Terraform destroys the old resource and creates the new one at the same time.
func TestRenamedResourceHasALiveJob(t *testing.T) {
	eachTool(t, "tofu", func(d *desk) {
		host := d.addHost()
		for _, name := range []string{"old", "new"} {
			d.configure(`resource "castoff_job" %q {
  count   = 4
  host    = %q
  name    = "job${count.index}"
  command = "echo pid=$$ >>$CASTOFF_OUTPUT; echo up; exec sleep 3600"
  ready   = "log:up"
}`, name, spec(host))
			d.run("apply")
		}
		jobs := d.state()["castoff_job.new"]
		if len(jobs) != 4 {
			d.Fatalf("the state has %+v", jobs)
		}
		for _, job := range jobs {
			if job.Outputs["pid"] == "" || read(d, "/proc/"+job.Outputs["pid"]+"/cmdline") == "" {
				d.Errorf("%+v has no process", job)
			}
		}
	})
}

func TestRefreshKeepsEveryJob(t *testing.T) {
	eachTool(t, "tofu", func(d *desk) {
		host := d.addHost()
		d.configure(`resource "castoff_job" "a" {
  for_each         = { fails = %q, removed = "true", again = "true" }
  host             = %q
  name             = each.key
  dir              = "jobs-${each.key}"
  command          = "echo up >>$HOME/$CASTOFF_NAME; ${each.value}"
  wait             = each.key == "fails" ? "started" : "exit"
  rerun_if_missing = each.key == "again"
  rerun_if_failed  = false
}`, gate+"; exit 7", spec(host))
		d.run("apply")
		write(d, host.Home+"/gate", "")
		sandbox.Until(d, "the job to fail", func() bool {
			records, _ := filepath.Glob(host.Home + "/jobs-fails/hosts/*/jobs/fails/*/record")
			return len(records) == 1 && strings.Contains(read(d, records[0]), "\nexit 7 ")
		})
		must(d, os.RemoveAll(host.Home+"/jobs-removed"))
		must(d, os.RemoveAll(host.Home+"/jobs-again"))
		contains(d, d.run("apply"), "Job fails on "+spec(host)+" failed with exit code 7", "Job removed on "+spec(host)+" is missing", "1 changed")
		all := d.state()["castoff_job.a"]
		if again, fails, removed := all[0], all[1], all[2]; again.Missing || fails.State != "failed" || *fails.ExitCode != 7 || !removed.Missing {
			d.Errorf("%+v", all)
		}
		d.holds(host.Home+"/again", "up\nup\n")
		d.holds(host.Home+"/removed", "up\n")
		d.holds(host.Home+"/fails", "up\n")

		// A host that refuses the login has not gone.
		write(d, host.AuthorizedKeys, "")
		contains(d, d.fail("destroy"), "Cannot stop job fails")
		if left := d.state()["castoff_job.a"]; len(left) != 3 {
			d.Errorf("the state has %+v", left)
		}
	})
}

func TestSecretsStayOut(t *testing.T) {
	eachTool(t, "terraform", func(d *desk) {
		host, secret := d.addHost(), rand.Text()
		d.env = append(d.env, "TF_LOG=trace", "TF_LOG_PATH="+d.dir+"/trace.log", "TF_VAR_secret=first"+secret)
		configure := func(version int) {
			d.configure(`variable "secret" { ephemeral = true }
resource "castoff_job" "a" {
  host           = %q
  name           = "a"
  command        = "echo $TOKEN >>$HOME/seen; echo the token is $TOKEN; echo join=j$CASTOFF_RUN >>$CASTOFF_OUTPUT; echo made j$CASTOFF_RUN; case $TOKEN in second*) exit 3; esac"
  wait           = "exit"
  env_wo         = { TOKEN = var.secret }
  env_wo_version = %d
}`, spec(host), version)
		}
		configure(1)
		output := d.run("plan", "-out=saved.zip") + d.run("apply", "saved.zip")
		d.env = append(d.env, "TF_VAR_secret=second"+secret)
		output += d.quietPlan()
		configure(2)
		output += d.fail("apply")
		contains(d, output, "Job a on "+spec(host)+" failed with exit code 3", "Host: "+spec(host), "Run: ", "| the token is ***", "| made ***")
		d.holds(host.Home+"/seen", "first"+secret+"\nsecond"+secret+"\n")

		plan, err := zip.OpenReader(d.dir + "/saved.zip")
		must(d, err)
		defer func() { _ = plan.Close() }()
		texts := map[string]string{"the output": output}
		for _, files := range []fs.FS{os.DirFS(d.dir), plan} {
			must(d, fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
				if err == nil && entry.Type().IsRegular() {
					var data []byte
					data, err = fs.ReadFile(files, path)
					texts[path] = string(data)
				}
				return err
			}))
		}
		contains(d, texts["trace.log"], "the host program ended")
		contains(d, texts["tfplan"], "castoff_job")
		contains(d, texts["terraform.tfstate"], "castoff_job")
		for name, text := range texts {
			if strings.Contains(text, secret) {
				d.Errorf("the secret is in %s", name)
			}
		}
	})
}

// The machine boots late, behind a bastion, and its address and key are unknown until the apply.
func TestNewMachine(t *testing.T) {
	eachTool(t, "tofu", func(d *desk) {
		host, bastion := d.addHost(), d.addHost()
		var booted atomic.Bool
		way := relay.New(d, host.Addr, func(l *relay.Link) {
			if !booted.Load() {
				l.Cut()
			}
		})
		write(d, d.dir+"/override.tf", `provider "castoff" { private_key = terraform_data.machine.output.key }`)
		d.configure(`resource "terraform_data" "machine" {
  input = { address = %q, key = var.private_key, word = "late" }
}
resource "castoff_job" "a" {
  host         = terraform_data.machine.output.address
  jump         = %q
  name         = "a"
  program      = "sh"
  args         = ["-c", "echo word=$(cat $CASTOFF_FILES/conf/word) >>$CASTOFF_OUTPUT"]
  file_content = { "conf/word" = terraform_data.machine.output.word }
  wait         = "exit"
}
resource "terraform_data" "launcher" {
  input = provider::castoff::script({
    os = "unix", name = "b", script = "echo $1 $N >$HOME/launched", args = [terraform_data.machine.output.word], env = { N = 1 }
  })
}
output "launcher" {
  value     = terraform_data.launcher.output
  sensitive = true
}`, host.User+"@"+way.Addr, spec(bastion))
		apply := d.start("apply")
		apply.until("it tries again", func() bool { return way.Connections() > 1 })
		booted.Store(true)
		apply.exits(0)
		if a := d.only("castoff_job.a"); a.Outputs["word"] != "late" {
			d.Errorf("%+v", a)
		}
		contains(d, bastion.Log(), "Accepted publickey")

		output := d.start("output", "-raw", "launcher")
		output.exits(0)
		launch := exec.Command("sh", output.log)
		launch.Env, launch.SysProcAttr = []string{"HOME=" + host.Home, "PATH=/usr/bin:/bin"}, &syscall.SysProcAttr{Setsid: true}
		if out, err := launch.CombinedOutput(); err != nil {
			d.Fatalf("%v\n%s", err, out)
		}
		d.holds(host.Home+"/launched", "late 1\n")
	})
}

func TestRebuiltMachine(t *testing.T) {
	eachTool(t, "terraform", func(d *desk) {
		host, old := d.addHost(), d.addHost()
		write(d, d.home+"/.ssh/known_hosts", fmt.Sprintf("[127.0.0.1]:%d %s", host.Port, publicKey(d, old)))
		configure := func(more string) {
			d.configure(`resource "castoff_job" "a" {
  host    = %q
  name    = "a"
  command = "echo up >>$HOME/starts; echo waiting; sleep 3600"
  ready   = "log:waiting"
  %s
}
resource "castoff_wait" "a" {
  host     = castoff_job.a.host
  host_key = castoff_job.a.host_key
  name     = "a"
  timeout  = 1
}`, spec(host), more)
		}
		configure("slots = 2")
		contains(d, d.fail("plan"), "Invalid slots", "slots = 2", "`slots` needs `group`")
		configure("")
		contains(d, d.fail("apply"), "has changed", "set `host_key` to its new key", "The payload did not start")
		configure(fmt.Sprintf("host_key = [%q]", publicKey(d, host)))
		contains(d, d.fail("apply"), "No result from job a", "within the `timeout` of 1s")
		if state := d.state(); len(state) != 1 || d.only("castoff_job.a").State != "running" {
			d.Errorf("the state has %+v", state)
		}
		d.holds(host.Home+"/starts", "up\n")

		// To this state, it is now another machine that has the address.
		pin := strings.Fields(publicKey(d, host))[1]
		state := d.dir + "/terraform.tfstate"
		write(d, state, strings.ReplaceAll(read(d, state), pin, strings.Fields(publicKey(d, old))[1]))
		contains(d, d.fail("destroy"), "Cannot stop job a", "not the pinned", "forget_unreachable")
		write(d, d.dir+"/override.tf", forgetUnreachable)
		contains(d, d.run("destroy"), "was not stopped", "not the pinned", "1 destroyed")
	})
}

func publicKey(t testing.TB, s *sshd.Server) string { return read(t, s.HostKeys["ed25519"]+".pub") }
