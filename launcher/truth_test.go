package launcher

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/host/protocol"
	"github.com/castoff-cli/castoff/transport"
)

// scripted is a host that gives one canned reply to each call. ID in a reply
// stands for the call's run id. A reply that ends in "CUT" loses the connection.
type scripted struct {
	replies []string
	runIDs  []string
}

func (s *scripted) Dial(context.Context) (transport.Conn, error) {
	if len(s.replies) == 0 {
		return nil, &transport.DialError{Step: "connect", Err: errors.New("gone"), Permanent: true}
	}
	return s, nil
}

func (*scripted) OS() transport.OS { return transport.Unix }
func (*scripted) Close() error     { return nil }

func (s *scripted) Exec(_ context.Context, c transport.Command) (int, error) {
	request, err := io.ReadAll(c.Stdin)
	if err != nil {
		return 0, err
	}
	mark := regexp.MustCompile(`[0-9a-f]{16}`).FindString(c.Line)
	id := ""
	if m := regexp.MustCompile(`\nreq_run=\W+([0-9a-f]{16})`).FindSubmatch(request); m != nil {
		id = string(m[1])
	}
	reply, cut := strings.CutSuffix(s.replies[0], "CUT")
	s.replies, s.runIDs = s.replies[1:], append(s.runIDs, id)
	for line := range strings.SplitSeq(strings.ReplaceAll(reply, "ID", id), ";") {
		if line == "" {
			continue
		}
		line, raw, _ := strings.Cut(line, "=")
		if _, err := fmt.Fprintf(c.Stdout, "::%s:: %s\n%s", mark, line, raw); err != nil {
			return 0, err
		}
	}
	if cut {
		return 0, io.ErrUnexpectedEOF
	}
	return 0, nil
}

const (
	hello     = "hello 1 unix;"
	head      = "record created 1 b;record request d 5000 user;record launcher 1 1;"
	started   = head + "record supervisor 2 2 setsid;record payload 3 3 1;"
	alive     = "fact supervisor;fact payload;fact beat 1 0;"
	running   = "run job ID;" + started + alive + "end;"
	succeeded = "run job ID;" + started + "record exit 0 2 2;end;"
)

func TestOutcomesAreNeverGuessed(t *testing.T) {
	plan, err := NewPlan(Request{Name: "job", Line: "true"})
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		replies []string
		want    Outcome
	}{
		"confirmed":                       {[]string{hello + running + "outcome started ID;done"}, OutcomeStarted},
		"cut while settling":              {[]string{hello + running + "CUT", hello + running + "done", hello + running + "outcome started ID;done"}, OutcomeStarted},
		"cut, then found by the retry":    {[]string{"CUT", hello + running + "outcome started ID;done"}, OutcomeStarted},
		"unreachable":                     {nil, OutcomeNotStarted},
		"exit code 0 without a word":      {[]string{""}, OutcomeNotStarted},
		"refused":                         {[]string{hello + "error refused no"}, OutcomeRefused},
		"cut, then unreachable":           {[]string{hello + "CUT"}, OutcomeUnknown},
		"cut, then refused":               {[]string{"CUT", hello + "error refused no"}, OutcomeUnknown},
		"done without an outcome":         {[]string{hello + "done"}, OutcomeUnknown},
		"an outcome with no run to match": {[]string{hello + "outcome started ID;done"}, OutcomeUnknown},
	} {
		t.Run(name, func(t *testing.T) {
			host := &scripted{replies: c.replies}
			got, err := (&Host{Dialer: host}).Launch(t.Context(), plan)
			if got.Outcome != c.want || (err == nil) != (c.want == OutcomeStarted) {
				t.Errorf("got %s, %v; want %s", got.Outcome, err, c.want)
			}
			for _, id := range host.runIDs {
				if id != host.runIDs[0] || c.want == OutcomeUnknown && got.Run.ID != id {
					t.Errorf("the attempts used the ids %q, and the result has %q", host.runIDs, got.Run.ID)
				}
			}
		})
	}
}

func TestStates(t *testing.T) {
	for facts, want := range map[string]string{
		started + alive: "running: ",
		started + "fact supervisor;fact beat 1 1500":                                      "running: ",
		started + "fact supervisor;fact beat 1 1700":                                      "stalled: the supervisor is alive, but has missed three heartbeats",
		head + "record supervisor 2 2 setsid;" + alive:                                    "queued: ",
		head + "record payload cancelled;fact supervisor":                                 "stopped: cancelled before it started",
		started + "record exit 0 2 2;fact rebooted":                                       "succeeded: ",
		started + "record exit 0 2 2;record stop stopped 4 4":                             "succeeded: ",
		started + "record stop stopped 4 4;record exit 0 2 2":                             "stopped: ",
		started + "record stop timed_out 4 4;record exit 143 2 2":                         "timed_out: ",
		started + "record stop stopped 4 4;fact payload":                                  "lost: the supervisor is gone; the payload still runs",
		started + "record exit 0 2 2;record swept":                                        "succeeded: the processes that it left have been stopped",
		started + "record stop stopped 4 4;record survivor 5 5;record swept":              "stopped: some of its processes could not be ended",
		started + "record stop stopped 4 4;record survivor 5 5;record swept;record swept": "stopped: ",
		started + "record exit 3 2 2":                                                     "failed: ",
		started + "record exit junk":                                                      "failed: the payload never started; the log says why",
		started + "fact rebooted":                                                         "lost: the host rebooted",
		started + "record shutdown":                                                       "lost: the host is shutting down or rebooting",
		head + "record supervisor void":                                                   "lost: the supervisor is gone; the payload never started",
		"record created 1 b":                                                              "lost: its record is incomplete",
		started + "fact supervisor;fact payload;fact deleted;fact beat ":                  "lost: its folder in the job directory was deleted; the payload still runs",
	} {
		f := protocol.NewFacts("job 1")
		for line := range strings.SplitSeq(facts, ";") {
			kind, text, _ := strings.Cut(line, " ")
			f.Add(kind, text)
		}
		if r := newRun(f); fmt.Sprintf("%s: %s", r.State, r.Reason) != want {
			t.Errorf("%s: got %s: %s, want %s", facts, r.State, r.Reason, want)
		}
	}
}

func TestALogGoesOnFromTheSameByte(t *testing.T) {
	ref := Ref{Name: "job", Run: protocol.NewID()}
	host := &Host{Dialer: &scripted{replies: []string{
		hello + running + "data 0=abc;data 2=cd;CUT",
		hello + running + "data 4=ef;" + succeeded + "done",
	}}}
	var log bytes.Buffer
	run, err := host.Logs(t.Context(), ref, &log, LogOptions{Follow: true})
	if err != nil || run.State != Succeeded || log.String() != "abcdef" {
		t.Errorf("got %q, %s, %v", log.String(), run.State, err)
	}
}

func TestAWaitThatEndsEarlyIsAnError(t *testing.T) {
	for _, reply := range []string{hello + "done", hello + running + "done", hello + running} {
		host := &Host{Dialer: &scripted{replies: []string{reply}}}
		if run, err := host.Wait(t.Context(), Ref{Name: "job"}); err == nil {
			t.Errorf("%s: got %s and no error", reply, run.State)
		}
	}
}

func TestAWatchThatWasCutHasNotPassed(t *testing.T) {
	plan, err := NewPlan(Request{Name: "job", Line: "true"})
	if err != nil {
		t.Fatal(err)
	}
	for _, reply := range []string{hello + running + "CUT", hello + running, hello + running + "done"} {
		got, err := (&Host{Dialer: &scripted{replies: []string{reply}}}).Launch(t.Context(), plan)
		if got.Outcome != OutcomeStarted || err == nil {
			t.Errorf("%s: got %s, %v", reply, got.Outcome, err)
		}
	}
}

func TestALiveRunIsNoResultOfAStop(t *testing.T) {
	for _, block := range []string{running, "run job ID;" + started + "record stop stopped 4 4;fact payload;end;"} {
		host := &Host{Dialer: &scripted{replies: []string{hello + block + "done"}}}
		if runs, err := host.Stop(t.Context(), Ref{Name: "job"}, 0); err == nil || len(runs) != 1 {
			t.Errorf("%s: got %+v, %v", block, runs, err)
		}
	}
}

func TestALogThatFallsShortIsAnError(t *testing.T) {
	for reply, whole := range map[string]bool{"data 0=abc;sent 3;": true, "data 0=ab;sent 3;": false, "data 0=ab;sent 3;truncated;": true} {
		host := &Host{Dialer: &scripted{replies: []string{hello + running + reply + "done"}}}
		if _, err := host.Logs(t.Context(), Ref{Name: "job", Run: protocol.NewID()}, io.Discard, LogOptions{}); (err == nil) != whole {
			t.Errorf("%s: got %v", reply, err)
		}
	}
}
