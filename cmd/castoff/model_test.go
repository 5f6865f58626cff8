//go:build unix

package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/castoff-cli/castoff/internal/test/host/need"
	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
	"github.com/castoff-cli/castoff/internal/test/host/sshserver"
)

var sequences = flag.Int("sequences", 3, "how many sequences of commands to play against the model")

const (
	// upgrade keeps the model: a host's ledger has what really ran there.
	upgrade = `echo "$1 began" >>ledger
while [ -e hold ] && [ -d "$HOME" ]; do sleep 0.1; done
[ "$1" != bad ] && echo "$1 succeeded" >>ledger`
	// service leaves a daemon that holds a lock, and notes if it finds another.
	service = `{ flock -n 9 || echo >copies; echo up; while [ -d "$HOME" ]; do sleep 1; done; } 9>lock &`
)

// A play is a sequence of commands on three hosts, and the lies that were told in it.
type play struct {
	*client
	*rand.Rand
	// plainOnce stands for --once.
	plainOnce string
	ids       map[string]string // by version
	lies      []string
}

var allHosts = []string{"a", "b", "c"}

func newPlay(t *testing.T, seed int, plainOnce string) *play {
	sandbox.Require(t)
	need.Program(t, "flock")
	p := &play{client: newClient(t), Rand: rand.New(rand.NewPCG(uint64(seed), 1)), plainOnce: plainOnce, ids: map[string]string{}}
	for _, name := range allHosts {
		p.host(name, sshserver.Config{})
	}
	writeFile(t, filepath.Join(p.home, "up.sh"), upgrade)
	writeFile(t, filepath.Join(p.home, "service.sh"), service)
	return p
}

func (p *play) pick(words ...string) string { return words[p.IntN(len(words))] }

// someHosts misses a host now and then.
func (p *play) someHosts() []string {
	return strings.Split(p.pick("a,b,c", "a,b,c", "a,b", "b,c", "a"), ",")
}

func (p *play) start(hosts []string, verb, rest string) *call {
	return p.command(verb + " -H " + strings.Join(hosts, ",") + " " + rest).start()
}

func (p *play) do(hosts []string, verb, rest string) (k *call, succeeded bool) {
	k = p.start(hosts, verb, rest)
	code := k.wait()
	p.t.Logf("%q exited with %d", k.Args[1:], code)
	return k, code == 0
}

// last is the last line of a host's ledger.
func (p *play) last(host string) string {
	ledger, _ := os.ReadFile(filepath.Join(p.homes[host], "ledger")) // It is missing at first.
	lines := strings.Split(strings.TrimSpace(string(ledger)), "\n")
	return lines[len(lines)-1]
}

// claim holds a command that exited with 0 to its word.
func (p *play) claim(k *call, hosts []string, version string) {
	for _, host := range hosts {
		if got := p.last(host); got != version+" succeeded" {
			p.lies = append(p.lies, fmt.Sprintf("the last on %s is %q, after %s", host, got, k))
		}
	}
}

// holding keeps every run on a host from ending while do lasts.
func (p *play) holding(host string, do func()) {
	hold := filepath.Join(p.homes[host], "hold")
	writeFile(p.t, hold, "")
	do()
	if err := os.Remove(hold); err != nil {
		p.t.Fatal(err)
	}
}

func (p *play) run() {
	hosts, version := p.someHosts(), p.pick("1", "1", "2", "2", "bad")
	once := p.pick("", "--once", "--once", "--once=latest", "--once=ever")
	typed := once
	if once == "--once" {
		typed = p.plainOnce
	}
	k, succeeded := p.do(hosts, "run", "--json --wait "+typed+" up.sh "+version)
	p.ids[version] = regexp.MustCompile(`"request":"(\w+)"`).FindStringSubmatch(k.stdout.String())[1]
	if succeeded && once != "--once=ever" {
		p.claim(k, hosts, version)
	}
}

// waits tries a wait for a request, and a plain one.
func (p *play) waits() {
	hosts, version := p.someHosts(), p.pick("1", "2")
	if id := p.ids[version]; id != "" {
		if k, succeeded := p.do(hosts, "wait", "up --request "+id); succeeded {
			p.claim(k, hosts, version)
		}
	}
	if k, succeeded := p.do(hosts, "wait", "up"); succeeded {
		p.claim(k, hosts, strings.TrimSuffix(p.last(hosts[0]), " succeeded"))
	}
}

// interrupt cuts a rollout short at its second host, and pastes both hints.
func (p *play) interrupt() {
	version := p.pick("1", "2")
	rollout := "--batch 1 --wait up.sh " + version
	var k *call
	p.holding("b", func() {
		k = p.start(allHosts, "run", "-v "+rollout)
		k.await(&k.stderr, "castoff: b: launch: the host program ended")
		_ = k.Process.Signal(syscall.SIGINT) // The exit code shows if it had ended.
		k.exits(130)
	})
	hints := regexp.MustCompile(`(?s)the 1 host left, run the same command with (--limit c)\n.*to resume waiting: castoff (wait .*--request \w+)\n`).FindStringSubmatch(k.stderr.String())
	if hints == nil {
		p.t.Fatalf("the hints are missing: %s", k)
	}
	p.claim(p.exits(0, hints[2]), allHosts[:2], version)
	if p.IntN(2) == 0 {
		p.claim(p.start(allHosts, "run", hints[1]+" "+rollout).exits(0), allHosts, version)
	}
}

// cancel takes a run out of its queue, and leaves the one before it to end.
func (p *play) cancel() {
	host, version := []string{p.pick(allHosts...)}, p.pick("1", "2")
	p.holding(host[0], func() {
		p.start(host, "run", "up.sh "+version).exits(0)
		queued := p.start(host, "run", "--json --if-running queue up.sh bad").exits(0).results(1)[host[0]]
		p.start(host, "stop", "up --run "+queued.Run).exits(0)
	})
	p.claim(p.start(host, "wait", "up").exits(0), host, version)
}

func (p *play) stop() {
	host := []string{p.pick(allHosts...)}
	p.holding(host[0], func() {
		before, _ := os.ReadFile(filepath.Join(p.homes[host[0]], "ledger"))
		p.start(host, "run", "up.sh "+p.pick("1", "2")).exits(0)
		if !eventually(func() bool {
			now, _ := os.ReadFile(filepath.Join(p.homes[host[0]], "ledger"))
			return len(now) > len(before)
		}) {
			p.t.Fatal("the run never began")
		}
		p.start(host, "stop", "up").exits(0)
	})
}

func (p *play) remove() { p.do([]string{p.pick(allHosts...)}, "rm", "up") }

func (p *play) serve() {
	host := allHosts[:1]
	if verb := p.pick("run", "run", "run", "run", "stop", "rm"); verb != "run" {
		p.do(host, verb, "service")
		return
	}
	flags := p.pick("", "", "--if-running replace", "--once=latest", "--once=latest --if-running replace")
	p.do(host, "run", "--ready log:up "+flags+" service.sh "+p.pick("1", "2"))
	if _, err := os.Stat(filepath.Join(p.homes["a"], "copies")); err == nil {
		p.lies = append(p.lies, "the service has two copies")
	}
}

// playUntilALie makes so many moves at most.
func (p *play) playUntilALie(steps int, moves ...func()) {
	for ; steps > 0 && p.lies == nil; steps-- {
		moves[p.IntN(len(moves))]()
	}
}

func TestExitZeroMeansThatThisRequestRanLast(t *testing.T) {
	t.Parallel()
	for seed := range *sequences {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			p := newPlay(t, seed, "--once")
			p.playUntilALie(20, slices.Concat(slices.Repeat([]func(){p.run, p.run, p.waits, p.serve}, 2), []func(){p.interrupt, p.cancel, p.stop, p.remove})...)
			p.do(allHosts[:1], "stop", "service --missing-ok")
			for _, lie := range p.lies {
				t.Error(lie)
			}
		})
	}
}

func TestTheModelCatchesAOnceThatSkipsEveryEarlierSuccess(t *testing.T) {
	t.Parallel()
	p := newPlay(t, 0, "--once=ever")
	if p.playUntilALie(60, p.run); p.lies == nil {
		t.Error("no lie was caught")
	}
}
