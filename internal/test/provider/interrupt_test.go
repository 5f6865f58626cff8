//go:build linux

package provider

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/castoff-cli/castoff/internal/test/host/need"
)

var seed = flag.Uint64("seed", 1, "picks the moments of the interruptions, and the first random sequence")

func TestInterruptedWaitFindsItsRun(t *testing.T) {
	eachTool(t, "tofu", func(d *desk) {
		host := d.addHost()
		d.configure(`resource "castoff_job" "a" {
  host    = %q
  name    = "a"
  wait    = "exit"
  command = %q
}`, spec(host), `echo up >>"$HOME/starts"; `+gate)
		apply := d.start("apply")
		apply.until("the payload starts", func() bool { return read(d, host.Home+"/starts") != "" })
		apply.signal(syscall.SIGINT)
		contains(d, apply.exits(1), "Interrupted at job a on "+spec(host), "The next apply finds it")
		if a := d.only("castoff_job.a"); a.RunID == "" {
			d.Fatalf("the state has no run for a destroy to end: %+v", a)
		}

		logins := strings.Count(host.Log(), "Accepted")
		apply = d.start("apply")
		apply.until("it logs in again", func() bool { return strings.Count(host.Log(), "Accepted") > logins })
		apply.signal(syscall.SIGKILL)
		apply.exits(-1)

		write(d, host.Home+"/gate", "")
		d.run("apply")
		if a := d.only("castoff_job.a"); a.State != "succeeded" || a.Outcome != "kept" && a.Outcome != "skipped" {
			d.Errorf("%+v", a)
		}
		d.holds(host.Home+"/starts", "up\n")
	})
}

// Rounds take turns to replace the jobs and to update them, under each signal.
func TestInterruptionsAtRandom(t *testing.T) {
	eachTool(t, "terraform", func(d *desk) {
		host := d.addHost()
		configure := func(round int) {
			d.configure(`locals {
  host = %q
  note = "echo %d >>$HOME/starts.$${CASTOFF_NAME%%%%-*}"
}
resource "castoff_job" "first" {
  host    = local.host
  name    = "first-%[3]d"
  command = "${local.note}; sleep 1; echo id=$CASTOFF_RUN >>$CASTOFF_OUTPUT"
  wait    = "exit"
}
resource "castoff_job" "second" {
  host    = local.host
  name    = "second-%[3]d"
  command = "${local.note}; sleep 1"
  env     = { FIRST = castoff_job.first.outputs.id }
}
resource "castoff_wait" "second" {
  host   = local.host
  name   = castoff_job.second.name
  run_id = castoff_job.second.run_id
}
resource "castoff_job" "endless" {
  host    = local.host
  name    = "endless-%[3]d"
  command = "${local.note}; echo up; exec sleep 3600"
  ready   = "log:up"
}`, spec(host), round, (round+1)/2)
		}
		configure(0)
		began := time.Now()
		d.run("apply")
		span, want := time.Since(began), "0\n"

		rounds, random := 1, rand.New(rand.NewPCG(*seed, 0))
		if need.Soaking() {
			rounds = 20
		}
		for round, hits := 1, 0; hits < rounds; round++ {
			configure(round)
			signal := []syscall.Signal{syscall.SIGINT, syscall.SIGKILL}[(round-1)/2%2]
			moment := time.Duration(random.Float64() * float64(span))
			began, apply := time.Now(), d.start("apply")
			select {
			case <-apply.done:
				span = time.Since(began)
			case <-time.After(moment):
				d.Logf("round %d: %v after %v of about %v", round, signal, moment, span)
				apply.signal(signal)
				hits++
			}
			apply.end()
			d.run("apply")
			want += fmt.Sprintln(round)
			for _, name := range []string{"first", "second", "endless"} {
				d.holds(host.Home+"/starts."+name, want)
			}
		}
	})
}
