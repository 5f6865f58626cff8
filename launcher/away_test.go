package launcher

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/castoff-cli/castoff/transport"
)

var errAway = &transport.DialError{Step: "handshake", Err: errors.New("the host closed the connection")}

// restarting is a host that lets nobody in for a while after its first connection.
type restarting struct {
	scripted
	away time.Duration
	back time.Time
}

func (r *restarting) Dial(ctx context.Context) (transport.Conn, error) {
	if r.back.IsZero() {
		r.back = time.Now().Add(r.away)
	} else if time.Now().Before(r.back) {
		return nil, errAway
	}
	return r.scripted.Dial(ctx)
}

// launchOn gives the host on which a launch has had the first of the replies.
func launchOn(t *testing.T, away time.Duration, replies ...string) (*Host, Ref) {
	t.Helper()
	plan, err := NewPlan(Request{Name: "job", Line: "true"})
	if err != nil {
		t.Fatal(err)
	}
	host := &Host{Dialer: &restarting{scripted: scripted{replies: replies}, away: away}}
	launch, err := host.Launch(t.Context(), plan)
	if launch.Outcome != OutcomeStarted || err != nil {
		t.Fatalf("got %s, %v", launch.Outcome, err)
	}
	return host, Ref{Name: "job", Run: launch.Run.ID}
}

func TestAWatchWaitsForAHostThatItsLaunchLost(t *testing.T) {
	const (
		settling  = hello + running + "CUT"
		confirmed = hello + running + "outcome started ID;"
		found     = hello + running + "done"
		ends      = hello + running + "data 0=abc;" + succeeded + "done"
	)
	for name, replies := range map[string][]string{
		"cut while settling":                 {settling, found, confirmed + "done", ends},
		"cut after the outcome":              {confirmed + "CUT", ends},
		"cut after the last word":            {confirmed + "done;CUT", ends},
		"cut between the two":                {confirmed + "done", "CUT", ends},
		"a login that runs nothing, at once": {confirmed + "done", "", ends},
		"a login that runs nothing, later":   {confirmed + "CUT", "", ends},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				host, ref := launchOn(t, 4*time.Minute, replies...)
				var log bytes.Buffer
				run, err := host.Logs(t.Context(), ref, &log, LogOptions{Follow: true})
				if err != nil || run.State != Succeeded || log.String() != "abc" {
					t.Errorf("got %q, %s, %v", log.String(), run.State, err)
				}
			})
		})
	}
}

func TestAWatchGivesUpOnAHostThatStaysAway(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host, ref := launchOn(t, time.Hour, hello+running+"outcome started ID;CUT")
		var warnings []string
		host.OnWarning = func(text string) { warnings = append(warnings, text) }
		began := time.Now()
		run, err := host.Wait(t.Context(), ref)
		if !errors.Is(err, errAway) || !strings.Contains(err.Error(), "may still be running") || run.ID != ref.Run || run.State != "" {
			t.Errorf("got %+v, %v", run, err)
		}
		if took := time.Since(began); took != minReconnect || len(warnings) != 1 {
			t.Errorf("it gave up after %v, with the warnings %q", took, warnings)
		}

		// A host that never answered may be a slip of the pen, and is not waited for.
		began = time.Now()
		if _, err := (&Host{Dialer: host.Dialer}).Wait(t.Context(), ref); !errors.Is(err, errAway) || time.Since(began) != 0 {
			t.Errorf("got %v after %v", err, time.Since(began))
		}
	})
}

func TestTheSecondLookAtALaunchOutlastsARestart(t *testing.T) {
	// Jitter can put the first good dial at 2.5 times the absence, and the empty login needs time for one more.
	for away, want := range map[time.Duration]Outcome{5 * time.Second: OutcomeStarted, time.Minute: OutcomeUnknown} {
		synctest.Test(t, func(t *testing.T) {
			const id = "0123456789abcdef"
			alive := hello + strings.ReplaceAll(running, "ID", id) + "done"
			host := &Host{Dialer: &restarting{scripted: scripted{replies: []string{hello + "CUT", "", alive}}, away: away}}
			l := &launching{host: host, plan: &Plan{request: Request{Name: "job"}}, id: id, outcome: OutcomeStarted}
			if got, err := l.result(l.confirmAfterwards(t.Context())); got.Outcome != want || (err == nil) != (want == OutcomeStarted) {
				t.Errorf("away for %v: got %s, %v; want %s", away, got.Outcome, err, want)
			}
		})
	}
}

func TestAWaitForReadinessPassesOffNothingOldAsCurrent(t *testing.T) {
	const (
		confirmed = hello + running + "outcome started ID;"
		queued    = hello + "run job ID;" + head + "record supervisor 2 2 setsid;fact supervisor;fact beat 1 0;end;outcome queued ID;"
	)
	for reply, want := range map[string]State{confirmed + "CUT": "", queued + "CUT": Queued, confirmed + "done": Running} {
		synctest.Test(t, func(t *testing.T) {
			plan, err := NewPlan(Request{Name: "job", Line: "true", Ready: "log:up"})
			if err != nil {
				t.Fatal(err)
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			host := &Host{Dialer: &restarting{scripted: scripted{replies: []string{reply}}, away: time.Hour}}
			got, err := host.Launch(ctx, plan)
			if err == nil || got.Outcome == OutcomeUnknown || got.Run.ID == "" || got.Run.State != want || got.Run.HeartbeatAge != nil {
				t.Errorf("got %+v, %v; want the state %q", got, err, want)
			}
		})
	}
}
