//go:build unix

package main

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
	"github.com/castoff-cli/castoff/internal/test/host/sshserver"
)

func TestInterruptAtRandomMomentsTellsTheTruth(t *testing.T) {
	const rounds, hosts = 50, 6
	c := newClient(t)
	var servers []*sshserver.Server
	for i := range hosts {
		servers = append(servers, c.host(fmt.Sprint("h", i), sshserver.Config{}))
	}
	random := rand.New(rand.NewPCG(1, 2))
	seen := map[string]int{}
	for round := range rounds {
		name := fmt.Sprint("job", round)
		run := fmt.Sprintf("run --json -H h[0:%d] --settle 0 -n %s", hosts-1, name)
		payload := `echo "$CASTOFF_RUN" >>` + name

		// The moment is tied to a host's turn, so that it falls within the launch on any machine.
		server := servers[random.IntN(hosts)]
		connections := server.Connections()
		k := c.command(run+" --parallel 2 -c", payload).start()
		if !eventually(func() bool { return server.Connections() > connections }) {
			t.Fatalf("the host was never called: %s", k)
		}
		time.Sleep(time.Duration(random.IntN(30_000)) * time.Microsecond)
		code := k.interrupt(syscall.SIGINT)
		reported := k.results(hosts)

		resumed := c.exits(0, run+" --once --wait -c", payload).results(hosts)
		for host, r := range reported {
			seen[r.Outcome]++
			ran, _ := os.ReadFile(filepath.Join(c.homes[host], name)) // A missing file fails below.
			again := resumed[host]
			agrees := map[string]bool{
				"started":     again.Run == r.Run && again.Outcome != "started",
				"not_started": again.Outcome == "started",
				"unknown":     r.Run != "" && (again.Run == r.Run) == (again.Outcome != "started"),
			}[r.Outcome]
			if !agrees || string(ran) != again.Run+"\n" || code != 130 && (code != 0 || r.Outcome != "started") {
				t.Fatalf("round %d, exit code %d: reported %+v; resuming gave %+v; the host ran %q", round, code, r, again, ran)
			}
		}
		if strings.Contains(k.stdout.String(), "not_started") {
			k.expect(&k.stderr, "run the same command")
		}
		if strings.Contains(k.stdout.String(), `"outcome":"unknown"`) {
			k.expect(&k.stderr, "--once=latest")
		}
	}
	if t.Log(seen); seen["started"] < rounds || seen["not_started"] < rounds/2 {
		t.Errorf("the signals did not fall within the launches: %v", seen)
	}
}

func TestEverySignalEndsAWaitAndLeavesTheJob(t *testing.T) {
	c := newClient(t)
	c.host("a", sshserver.Config{})
	c.host("b", sshserver.Config{})
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		k := c.command("run -H a,b --wait -n job -c", untilReleased).start()
		k.await(&k.stderr, "a: job running").await(&k.stderr, "b: job running")
		if code := k.interrupt(signal); code != 130 {
			t.Errorf("%v: exit code %d", signal, code)
		}
		k.expect(&k.stderr, "castoff: interrupted; 2 hosts: 2 ", "hint: to resume waiting: castoff wait -H a,b job")
	}
	k := c.command("run -H a --follow -n job -c", untilReleased).start()
	k.await(&k.stderr, "a: job running").interrupt(syscall.SIGINT)
	k.expect(&k.stderr, "interrupted; the job continues", "hint: to resume following: castoff logs -H a job --run ")
	c.release()
	c.exits(0, "wait -H a,b job")
}

func TestInterruptCancelsAQueuedRun(t *testing.T) {
	c := newClient(t)
	home := c.host("a", sshserver.Config{}).Home
	c.exits(0, "run -H a -n job -c", untilReleased)
	const queue = "run -H a -n job --if-running queue --json "
	for _, flag := range []string{"--wait", "--follow", "--ready file:never"} {
		k := c.command(queue+flag+" -c", "echo ran >cancelled").start()
		k.await(&k.stderr, "job queued at position 1: 1 run ahead, waited ")
		if err := k.Process.Signal(syscall.SIGINT); err != nil {
			t.Fatal(err)
		}
		if r := k.exits(130).results(1)["a"]; r.Outcome != "queued" || r.State != "stopped" {
			t.Errorf("%s: %s", flag, k)
		}
		k.expect(&k.stderr, "interrupted; the queued run was cancelled")
	}
	last := c.command(queue + "--wait -c true").start()
	last.await(&last.stderr, "queued at position 1")
	c.release()
	if r := last.exits(0).results(1)["a"]; r.Outcome != "started" || r.State != "succeeded" {
		t.Errorf("%+v", r)
	}
	if _, err := os.Stat(filepath.Join(home, "cancelled")); err == nil {
		t.Error("a cancelled run ran")
	}
}

func TestACancellationThatGetsNoAnswerIsAdmitted(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	c.simulate(func(ctx context.Context, s *simulated) {
		s.say("hello 1 unix")
		if s.verb != "cancel" {
			s.say("run job "+s.run, "record created 1700000000 boot", "record queued", "record launcher 10 1",
				"record supervisor 11 1 setsid", "fact supervisor", "fact beat 100 0", "fact ahead 1 0", "end")
		}
		if s.verb == "launch" {
			s.say("outcome queued "+s.run, "done")
			return
		}
		<-ctx.Done()
	})
	k := c.command("run -H sim -n job --wait -c true").start()
	if err := k.await(&k.stderr, "job queued").Process.Signal(syscall.SIGINT); err != nil {
		t.Fatal(err)
	}
	k.exits(130).expect(&k.stderr, "still cancelling", "could not be cancelled, and may yet start", "hint: to cancel it: castoff stop -H sim job --run ")
}

func TestASecondInterruptDoesNotWaitForAnswers(t *testing.T) {
	c := newClient(t)
	asked := make(chan struct{}, 2)
	c.simulate(func(ctx context.Context, s *simulated) {
		s.say("hello 1 unix")
		asked <- struct{}{}
		<-ctx.Done()
	})
	k := c.command("run -H mute@sim -n job -c true").start()
	<-asked
	k.interrupt(syscall.SIGINT)
	k.expect(&k.stderr, "interrupted; the job may have started (run ", "hint: to see whether it started: castoff status -H mute@sim job --run ")

	k = c.command("run -H mute@sim -n job -c true").start()
	<-asked
	go func() {
		for k.Process.Signal(syscall.SIGINT) == nil {
			time.Sleep(20 * time.Millisecond)
		}
	}()
	if k.exits(130); k.stdout.String() != "" {
		t.Errorf("it waited for the host: %s", k)
	}
}

func TestInterruptAccountsForALargeFleet(t *testing.T) {
	c := newClient(t)
	server := c.simulate(confirmLaunch)
	k := c.command("run --json --parallel 4 -n job -c true -i", c.simulatedHosts(20_000))
	saved, err := os.Create(filepath.Join(c.home, "results"))
	if err != nil {
		t.Fatal(err)
	}
	k.Stdout = saved
	k.start()
	sandbox.Until(t, "some launches", func() bool { return server.Commands() > 8 })
	k.interrupt(syscall.SIGINT)
	if _, err := io.Copy(&k.stdout, io.NewSectionReader(saved, 0, 1<<30)); err != nil || saved.Close() != nil {
		t.Fatal(err)
	}
	k.results(20_000)
}

func TestAReaderThatLeavesOrSleeps(t *testing.T) {
	c := newClient(t)
	c.host("a", sshserver.Config{})
	c.exits(0, "run -H a -n job -c", `dd if=/dev/zero bs=1000000 count=8; `+untilReleased)
	for _, leaves := range []bool{true, false} {
		pipe, w, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		k := c.command("logs -f -H a job")
		k.Stdout = w
		k.start()
		_ = w.Close()
		if _, err := pipe.Read(make([]byte, 1)); err != nil {
			t.Fatal(err, k)
		}
		if leaves {
			_ = pipe.Close()
			if k.exits(130); k.stderr.String() != "" {
				t.Errorf("a closed pipe needs no message: %s", k)
			}
		} else if code := k.interrupt(syscall.SIGINT); code != 130 || pipe.Close() != nil {
			t.Errorf("exit code %d: %s", code, k)
		}
	}
	c.exits(0, "stop -H a job")
}

func TestInterruptWhileReadingStandardInput(t *testing.T) {
	k := newClient(t).command("run --local -n job -")
	stdin, err := k.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	k.start()
	// This is more than a pipe holds, so castoff is reading when it returns.
	if _, err := stdin.Write(make([]byte, 2<<20)); err != nil {
		t.Fatal(err)
	}
	if code := k.interrupt(syscall.SIGINT); code != 130 {
		t.Errorf("exit code %d: %s", code, k)
	}
}
