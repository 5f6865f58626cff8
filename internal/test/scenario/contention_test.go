package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/test/host/relay"
	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
)

func simultaneousLaunches(u *user) {
	count := 20
	if u.host.windows {
		count = 6
	}
	var launches []*call
	for range count {
		launches = append(launches, u.hold("a"))
	}
	outcomes, ids := map[string]int{}, map[string]bool{}
	for _, launch := range launches {
		r := launch.gives(0, "state=running pid")
		outcomes[r.get("outcome")]++
		ids[r.id()] = true
	}
	if outcomes["started"] != 1 || outcomes["kept"] != count-1 || len(ids) != 1 {
		u.Errorf("outcomes %v of runs %v, want one started and the rest kept", outcomes, ids)
	}
	u.awaitBegun("a")
	u.begun("a", 1)
}

// worker notes its start, then how many payloads are inside at once. Every
// third one is killed together with its supervisor, so nothing tidies up.
const worker = `echo $$ >"inside/$1"
echo "$1" >>order
until [ -e go ]; do sleep 0.1; done
sleep 0.1
set -- "$1" inside/*
echo $(($# - 1)) >>crowd
rm "inside/$1"
echo "$1" >>finished
[ $(($1 % 3)) = 0 ] || exit 0
kill -KILL $(sed -n 's/^supervisor \([0-9]*\) .*/\1/p' .castoff/hosts/*/jobs/"job$1"/*/record) $$
`

func TestSlotsUnderContention(t *testing.T) {
	t.Parallel()
	const launches = 50
	for _, slots := range []int{1, 3} {
		t.Run(strconv.Itoa(slots), func(t *testing.T) {
			t.Parallel()
			u := newLogin(t, goHost(t, login{machine: ":"}))
			u.ask("mkdir inside")
			script := u.save("worker.sh", worker)
			var calls []*call
			for i := range launches {
				calls = append(calls, u.run("--group", "pool", "--slots", strconv.Itoa(slots), "-n", fmt.Sprint("job", i), script, strconv.Itoa(i)))
			}
			for _, launch := range calls {
				launch.gives(0, "run")
			}
			sandbox.Until(t, "the slots to fill", func() bool { return len(strings.Fields(u.read("order"))) >= slots })
			queue := make([]string, launches-slots)
			for _, r := range u.json("status").exits(0).rows() {
				if position, _ := strconv.Atoi(r.get("position")); position >= 1 && position <= len(queue) {
					queue[position-1] = strings.TrimPrefix(r.get("name"), "job")
				}
			}
			if slices.Contains(queue, "") {
				t.Fatalf("not every position from 1 to %d is taken: %q", len(queue), queue)
			}

			u.write("go", "go")
			sandbox.Within(t, callLimit, "the queue to drain", func() bool { return len(strings.Fields(u.read("finished"))) >= launches })
			if most := slices.Max(strings.Fields(u.read("crowd"))); most != strconv.Itoa(slots) || len(u.read("crowd")) != 2*launches {
				t.Errorf("at once: %s, want at most and at times %d", strings.Fields(u.read("crowd")), slots)
			}
			// Payloads that start together may note it in any order, so the kernel's pids are the witness.
			pids := map[string]int{}
			for _, r := range u.json("status").exits(0).rows() {
				pids[strings.TrimPrefix(r.get("name"), "job")] = r.pid()
			}
			order := strings.Fields(u.read("order"))[slots:]
			slices.SortFunc(order, func(a, b string) int { return pids[a] - pids[b] })
			if !slices.Equal(order, queue) {
				t.Errorf("started %v\n queued %v", order, queue)
			}
		})
	}
}

func queueOutlivesSupervisors(u *user) {
	// --group alone has one slot.
	a := u.hold("a", "-n", "a", "--group", "g").gives(0, "outcome=started")
	b := u.hold("b", "-n", "b", "--group", "g").gives(0, "outcome=queued position=1")
	// Time in the queue counts toward neither limit.
	limit, longer := u.pick("3s", "30s"), u.pick("4s", "31s")
	c := u.run("-n", "c", "--group", "g", "--time-limit", limit, "--start-timeout", limit, "--wait", "-c", "echo began >c.began").await("ahead")
	u.signal("KILL", u.supervisorOf(a), u.supervisorOf(b))
	u.awaitStatus("c", "state=queued position=1")
	u.castoff("wait", "c", "--timeout", longer).exits(124)
	u.begun("c", 0) // The payload of a still has its place.
	u.tell("a", "exit 0")
	c.gives(0, "state=succeeded")
	u.begun("b", 0)
}

func pruning(u *user) {
	once := func() *call { return u.finish("job", "echo began >>once.began", "--once=ever") }
	once().gives(0, "outcome=started")
	keeper := u.run("--wait", "-n", "job", "-c", u.leaveDaemon()).gives(0, "state=succeeded")
	var runs []row
	for i := range 13 {
		if u.host.windows && i > 0 && i < 11 {
			runs = append(runs, u.copyRun(runs[0], i+3, fmt.Sprintln(i))) // Calls are dear.
			continue
		}
		runs = append(runs, u.finish("job", fmt.Sprint("echo ", i)).gives(0, "state=succeeded"))
	}
	if kept, _ := filepath.Glob(u.seen + "/.castoff/hosts/*/jobs/job/*/record"); len(kept) != 11 {
		u.Errorf("%d runs are kept, want the last 10 and one with a live process", len(kept))
	}
	u.json("status", "job", "--run", runs[2].id()).gives(125, "error")
	// A retry cannot tell that its own run was not among those that have gone.
	far, _ := u.behind(func(l *relay.Link) {
		if l.Index == 0 {
			l.After(relay.Up, 12_000, l.Cut)
		}
	})
	far.finish("job", "echo began >>again.began", "--start-timeout", "30m").gives(125, "outcome=unknown error~pruned")
	u.begun("again", 0)
	u.castoff("logs", "job", "--run", runs[3].id()).exits(0).prints("3\n")
	u.castoff("logs", "job").exits(0).prints("12\n")
	u.json("status", "job", "--run", keeper.id()).gives(0, "state=succeeded")
	u.living("left")
	u.castoff("stop", "job", "--daemons").exits(0)
	u.living()

	// --once remembers until rm, however old the run.
	once().gives(0, "outcome=skipped")
	u.castoff("rm", "job").exits(0)
	once().gives(0, "outcome=started")
	u.begun("once", 2)
}

// copyRun gives a job one more finished run, with this number and log.
func (u *user) copyRun(r row, number int, log string) row {
	u.Helper()
	id, original := fmt.Sprintf("%016x", number), filepath.Dir(filepath.Join(u.seen, u.recordOf(r)))
	folder := filepath.Join(filepath.Dir(original), fmt.Sprintf("%08d-%s", number, id))
	must(u, os.CopyFS(folder, os.DirFS(original)))
	must(u, os.WriteFile(filepath.Join(folder, "log"), []byte(log), 0o644))
	return row{"run": id}
}

func sameRequest(u *user) {
	u.hold("a", "-e", "A=1", "-e", "B=2").gives(0, "outcome=started")
	u.hold("a", "-e", "B=2", "-e", "A=1", "--heartbeat", "2s", "--time-limit", "1h").gives(0, "outcome=kept")
	for _, home := range []string{".", "~", u.work, u.work + "/"} {
		u.hold("a", "-e", "A=1", "-e", "B=2", "--cwd", home).gives(0, "outcome=kept")
	}
	for _, change := range [][]string{{"-e", "A=2"}, {"-e", "C="}, {"--cwd", u.pick("/", `C:\`)}, {"--interpreter", u.pick("sh -e", "powershell")}, {"--file", "show.sh"}} {
		u.hold("a", append([]string{"-e", "A=1", "-e", "B=2"}, change...)...).gives(125, "outcome=refused")
	}
	// A failure is not remembered.
	for range 2 {
		u.finish("flop", "exit 2", "--once").gives(2, "outcome=started")
	}
}
