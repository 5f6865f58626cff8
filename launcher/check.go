package launcher

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/castoff-cli/castoff/internal/protocol"
	"github.com/castoff-cli/castoff/transport"
)

// CheckOptions say how [Host.Check] launches its probe. They are as in [Request].
type CheckOptions struct {
	Detach       Method
	System       bool
	StartTimeout time.Duration
}

// A Report is what [Host.Check] found.
type Report struct {
	OS transport.OS
	// System is the host's own description of its operating system.
	System string
	// Method is how the probe left its session.
	Method Method
	// Notes name whatever on the host could kill a job.
	Notes []string
}

const (
	probeHeartbeat = 250 * time.Millisecond
	// probeLife ends a probe whose client never came back to stop it.
	probeLife = 5 * time.Minute
	// probeBeats is how many heartbeats must be seen to follow the disconnect,
	// so that a killer that takes a moment is noticed.
	probeBeats = 3
)

// Check proves that a job survives a disconnect. It starts a probe, disconnects,
// reconnects, sees the heartbeat advance, and stops and removes the probe. The
// report holds what was learned, even with an error.
func (h *Host) Check(ctx context.Context, o CheckOptions) (Report, error) {
	var report Report
	_, err := h.ask(ctx, protocol.Call{Verb: protocol.Survey}, func(kind, text string) {
		key, value, _ := strings.Cut(text, " ")
		switch {
		case kind == "host" && key == "os":
			report.System = value
		case kind == "host" && key == "note" && len(report.Notes) < maxMessages:
			report.Notes = append(report.Notes, value)
		}
	})
	report.OS = h.OS
	if err == nil {
		report.Method, err = h.probe(ctx, o)
	}
	return report, during("check", "", err)
}

func (h *Host) probe(ctx context.Context, o CheckOptions) (Method, error) {
	// "sleep" is a command in sh and in PowerShell.
	plan, err := NewPlan(Request{
		Name: "castoff-check-" + protocol.NewID(), Line: fmt.Sprintf("sleep %.0f", probeLife.Seconds()),
		Heartbeat: probeHeartbeat, Settle: -1, Detach: o.Detach, System: o.System, StartTimeout: o.StartTimeout,
	})
	if err != nil {
		return "", err
	}
	launch, err := h.Launch(ctx, plan)
	if launch.Outcome == OutcomeRefused || launch.Outcome == OutcomeNotStarted {
		return "", err
	}
	ref := Ref{Name: plan.Name()}
	if err == nil {
		_ = h.Close() // Ending the session is the test, however it ends.
		err = h.seeBeats(ctx, ref, plan.request.StartTimeout)
	}
	if ctx.Err() != nil {
		// An interrupt leaves a moment to tidy up. Failing that, the probe ends by itself.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), 300*time.Millisecond)
		defer cancel()
	}
	_, tidyErr := h.Stop(ctx, ref, 0)
	if tidyErr == nil {
		tidyErr = h.Remove(ctx, ref)
	} else if !errors.Is(tidyErr, ErrNoJob) {
		h.warn(fmt.Sprintf("the probe %s may still be running; it ends by itself within %.0f minutes", ref.Name, probeLife.Minutes()))
	}
	if err == nil {
		err = tidyErr
	}
	return launch.Run.Method, err
}

func (h *Host) seeBeats(ctx context.Context, ref Ref, patience time.Duration) error {
	deadline := time.Now().Add(patience)
	for seen := map[string]bool{}; ; {
		runs, err := h.revisit(ctx, ref, h.retryFor())
		if err != nil {
			return err
		}
		if run := newRun(runs[0]); run.State.Ended() {
			return &failure{
				text: strings.TrimSuffix(fmt.Sprintf("the probe did not survive the disconnect: it is %s: %s", run.State, run.Reason), ": "),
				hint: "something on this host ends a session's processes; try --sudo on Unix, or --detach task on Windows",
			}
		}
		if beat := runs[0].Beat; beat != "" {
			seen[beat] = true
		}
		if len(seen) >= probeBeats {
			return nil
		}
		if time.Now().After(deadline) {
			return errors.New("the probe is alive after the disconnect, but its heartbeat does not advance")
		}
		if err := sleep(ctx, 2*probeHeartbeat); err != nil {
			return err
		}
	}
}
