package scenario

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/castoff-cli/castoff/internal/test/host/need"
	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
	"github.com/castoff-cli/castoff/internal/test/host/vm"
)

var stageCuts = flag.Int("stage-cuts", 1, "how many runs of three stages have their power cut")

// TestStagesOnARealKernel gives --reboots only to users of the virtual machine.
func TestStagesOnARealKernel(t *testing.T) {
	t.Parallel()
	began := time.Now()
	v := vmHost{vm.New(t, vm.Config{})}
	bootTime := time.Since(began)
	play := func(name, login string, play func(*user)) {
		t.Run(name, func(t *testing.T) {
			u := v.as(t, login)
			if login != "root" {
				u.flags = []string{"--sudo"}
			}
			u.ask("rm -rf .castoff stages")
			defer func() {
				if t.Failed() {
					output, _ := v.Run("cd " + u.work + "; tail -n 40 stages .castoff/hosts/*/jobs/*/*/record .castoff/hosts/*/jobs/*/*/log /var/lib/castoff/*/record")
					t.Log(output)
				}
			}()
			play(u)
			// A hook that gives up does so a moment after its run is known to be lost.
			sandbox.Within(t, vm.Patience, "nothing to be left behind", func() bool { return v.do(t, "cd "+u.work+"; "+leftBehind) == "" })
		})
	}
	play("terraform", "sudoer", v.stagesFromTerraform)
	// Boots are dear, and Terraform's run has no client either.
	if *stageCuts > 1 {
		play("no client", "root", v.stagesWithNoClient)
	}
	for number := 1; number <= *stageCuts; number++ {
		random := rand.New(rand.NewPCG(*cutSeed, uint64(number)))
		play(fmt.Sprint("cut ", number), []string{"root", "sudoer"}[random.IntN(2)], func(u *user) {
			// A stage and its shutdown take about as long as a boot. Most of that is the
			// system's, so every other cut is timed from the payload's start.
			inStage, span := number%2 == 1, bootTime*3/2
			if inStage {
				span = 5 * time.Second
			}
			v.cutStages(u, random.IntN(3), inStage, time.Duration(random.Int64N(int64(span))))
		})
	}
}

var threeStageJob = []string{"--reboots", "2", "--start-timeout", "3m", "stages.sh", "3"}

func (v vmHost) stagesWithNoClient(u *user) {
	u.run(threeStageJob...).gives(0, "outcome=started state=running stage=1")
	v.AwaitBoot(u)
	v.AwaitBoot(u)
	sandbox.Within(u, vm.Patience, "the run to end", func() bool {
		return u.ask("grep -h ^exit .castoff/hosts/*/jobs/stages/*/record || sleep 1") != ""
	})
	u.json("status", "stages").gives(0, "state=succeeded stage=3 attempt=1")
	u.ranEachStageOnce()
}

func (u *user) ranEachStageOnce() {
	u.Helper()
	if got := u.read("stages") + "\n"; got != threeStages {
		u.Errorf("the stages were:\n%s", got)
	}
}

func (v vmHost) stagesFromTerraform(u *user) {
	host, port, err := net.SplitHostPort(v.Addr)
	must(u, err)
	u.save("launch.sh", u.generate(threeStageJob...))
	u.save("main.tf", fmt.Sprintf(`resource "terraform_data" "stages" {
		connection {
			host        = %q
			port        = %s
			user        = "sudoer"
			private_key = file(%q)
		}
		provisioner "remote-exec" { script = "launch.sh" }
	}`, host, port, v.KeyFile))
	env := append([]string{"CHECKPOINT_DISABLE=1"}, u.host.env...)
	startCall(u.T, u.folder, env, "", need.Program(u, "terraform"), "apply", "-auto-approve", "-no-color").exits(0).says("castoff: stages: started, running")
	v.AwaitBoot(u)
	v.AwaitBoot(u)
	u.awaitStagesEnd().gives(0, "state=succeeded stage=3 attempt=1")
	u.ranEachStageOnce()
}

func (u *user) awaitStagesEnd() *call {
	c := u.json("wait", "stages", "--wait-for-host", "10m")
	c.limit.Reset(3 * vm.Patience)
	return c
}

// cutStages cuts the power some time after so many of the run's reboots.
func (v vmHost) cutStages(u *user, reboots int, inStage bool, pause time.Duration) {
	u.run(append([]string{"--retries", "2", "-e", "WORK=2"}, threeStageJob...)...).gives(0, "outcome=started")
	for range reboots {
		v.AwaitBoot(u)
	}
	if inStage {
		// On a busy machine the next reboot may come first, and end this wait.
		_, _ = v.Run(fmt.Sprintf("until grep -qs 'began %d' %s/stages; do sleep 0.2; done", reboots+1, u.work))
	}
	time.Sleep(pause)
	v.Cut(u)
	v.Boot(u)
	end := u.awaitStagesEnd().lists("name=stages")[0]
	v.CatchUp()
	stages := u.read("stages")
	u.Logf("-cut-seed %d: cut %v after reboot %d (in its stage: %t): %s; %q", *cutSeed, pause.Round(time.Millisecond), reboots, inStage, end.get("state"), stages)

	// A cut before the payload's first step is on disk may lose the run, and no other.
	if !end.matches("state=succeeded stage=3") && (!end.matches("state=lost") || stages != "") {
		u.Errorf("the run has ended as %v", end)
	}
	latest := ""
	for line := range strings.Lines(strings.ReplaceAll(stages, "\x00", "")) {
		if number, began := strings.CutPrefix(line, "began "); began && number > latest {
			latest = number
		} else if !strings.HasPrefix(line, "ended ") {
			u.Errorf("after attempt %s: %s", latest, line)
		}
	}
	if end.matches("state=succeeded") && !strings.HasSuffix(stages, "ended 3") {
		u.Error("the run has succeeded, and its last writes are lost")
	}
}
