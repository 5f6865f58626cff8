package cli

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/castoff-cli/castoff/internal/work"
	"github.com/castoff-cli/castoff/launcher"
)

func nextMorning() []work.Result {
	now := time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)
	hung := launcher.Run{
		Name: "job", ID: "1111111122222222", Request: "0a0a0a0a", State: launcher.Running, PID: 4211, StartedAt: now.Add(-9*time.Hour - 12*time.Minute), SeenAt: now,
		OutputAge: new(8 * time.Hour), Command: "fill.sh " + strings.Repeat("\u6708", 40), StartedBy: "dana@laptop", LogTail: []string{"waiting\tfor a lock\r"},
	}
	failed := launcher.Run{
		Name: "job", ID: "3333333344444444", Request: "0a0a0a0a", State: launcher.Failed, ExitCode: new(int64(3)), StartedAt: now.Add(-50 * time.Hour),
		EndedAt: now.Add(-49 * time.Hour), SeenAt: now, Reason: "the processes that it left have been stopped", LogTail: []string{"no\x1b[1A"},
	}
	return []work.Result{{Index: 0, Runs: []launcher.Run{hung}}, {Index: 1, Runs: []launcher.Run{failed}}, {Index: 2, Err: errors.New("no route")}}
}

func TestStatusOffATerminalCutsNothing(t *testing.T) {
	r, shown := newTestReporter(t, false, statusResults, "status -H db[1:3]")
	r.OnResults(nextMorning())
	r.Finish()
	expectShown(t, shown, `
castoff: db3: no route
HOST  JOB  RUN               STATE    RAN    SILENT  REQUEST   DETAIL
db1   job  1111111122222222  running  9h12m  8h0m    0a0a0a0a  pid 4211
  | waiting for a lock
db2   job  3333333344444444  failed   1h0m   -       0a0a0a0a  exit code 3, 2d1h ago, the processes that it left have been stopped
  | no\x1b[1A
db3   job  -                 unknown  -      -       -         -
2 runs: 1 failed, 1 running
castoff: 3 hosts: 2 listed, 1 unknown
`)
}

func TestStatusFitsItsTerminal(t *testing.T) {
	results := statusResults
	results.History = true
	r, shown := newTestReporter(t, true, results, "status -H db[1:2]")
	r.OnResults(nextMorning()[:2])
	r.Finish()
	expectShown(t, shown, `
HOST  JOB  RUN       STATE    RAN    SILENT  REQUEST   DETAIL
db1   job  11111111  running  9h12m  8h0m    0a0a0a0a  pid 4211
  command: fill.sh
  `+strings.Repeat("\u6708", 39)+"\n  \u6708"+`; started: 2026-03-01T23:48:00Z; by: dana@laptop
  | waiting for a lock
db2   job  33333333  failed   1h0m   -       0a0a0a0a
  detail: exit code 3, 2d1h ago, the processes that it left have been stopped;
  started: 2026-02-28T07:00:00Z
  | no\x1b[1A
2 runs: 1 failed, 1 running
`)
}

func TestStatusHasNoHeadingOverCellsThatAllWentBelow(t *testing.T) {
	results := statusResults
	results.History = true
	r, shown := newTestReporter(t, true, results, "status -H db1")
	failed := nextMorning()[1].Runs[0]
	failed.Reason, failed.LogTail = "", nil
	r.OnResults([]work.Result{{Runs: []launcher.Run{failed}}})
	r.Finish()
	expectShown(t, shown, `
HOST  JOB  RUN       STATE   RAN   SILENT  REQUEST   DETAIL
db1   job  33333333  failed  1h0m  -       0a0a0a0a  exit code 3, 2d1h ago
  started: 2026-02-28T07:00:00Z
1 run: 1 failed
`)
}

func TestNoHintNamesARunWhoseFolderIsGone(t *testing.T) {
	r, shown := newTestReporter(t, false, waitResults, "wait -H db1")
	r.OnResults([]work.Result{{JobFailed: true, Runs: []launcher.Run{{Name: "job", ID: "r1", State: launcher.Lost, PID: 7}}}})
	expectShown(t, shown, `
db1: job lost (run r1)
hint: with its folder gone, castoff cannot stop it; look on the host for what is left of its payload, which had pid 7
`)
}
