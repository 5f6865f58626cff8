package launcher

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/castoff-cli/castoff/internal/host/protocol"
	"github.com/castoff-cli/castoff/transport"
)

// CheckOptions say how [Host.Check] launches its probe, and how much it tries.
type CheckOptions struct {
	// Detach, System and StartTimeout are as in [Request].
	Detach       Method
	System       bool
	StartTimeout time.Duration

	// Full also tries the other ways out of the session, the other verbs, and
	// what payloads rely on. It fills in Report.Probes. It uses sudo only if
	// Host.Sudo or Host.As is set.
	Full bool
	// Away is how long a full check stays disconnected, which it does twice. The
	// default is 15 seconds on Unix, and 90 on Windows.
	Away time.Duration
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
	// Probes are the lines of a full check, once the host has answered.
	Probes []Probe
}

// A Probe is one thing that a full check tests.
type Probe struct {
	// Name is a verb, a [Method], or one of the words that docs/check.md lists.
	Name   string
	Result ProbeResult
	// Detail says what was seen, or why the probe was not tried.
	Detail string
}

// A ProbeResult says how a probe came out.
type ProbeResult string

// The results of a probe.
const (
	ProbeOK       ProbeResult = "ok"
	ProbeFailed   ProbeResult = "failed"
	ProbeNotTried ProbeResult = "not_tried"
)

const (
	probeHeartbeat = 250 * time.Millisecond
	// probeLife ends a probe whose client never came back to stop it.
	probeLife = 5 * time.Minute
	// probeBeats is how many heartbeats must be seen to follow the disconnect,
	// so that a killer that takes a moment is noticed.
	probeBeats = 3
	maxAway    = 24 * time.Hour
)

// Check proves that a job survives a disconnect. It starts a probe, disconnects,
// reconnects, sees the heartbeat advance, reads the log, and stops and removes
// the probe. The report holds what was learned, even with an error.
//
// A full check is an error if any of its probes failed, but not if some were not
// tried. After ctx has ended, it takes up to two minutes to remove its jobs.
func (h *Host) Check(ctx context.Context, o CheckOptions) (Report, error) {
	var report Report
	if o.Away < 0 || o.Away > maxAway || o.Away > 0 && !o.Full {
		return report, errors.New("check: --away needs --full, and a time of at most 24h")
	}
	var killer string
	_, err := h.ask(ctx, protocol.Call{Verb: protocol.Survey}, 0, func(kind, text string) {
		key, value, _ := strings.Cut(text, " ")
		switch {
		case kind == "host" && key == "os":
			report.System = value
		case kind == "host" && key == "killer":
			killer = value
		case kind == "host" && key == "note" && len(report.Notes) < maxMessages:
			report.Notes = append(report.Notes, value)
		}
	})
	report.OS = h.OS
	switch {
	case err != nil:
	case o.Full:
		err = h.checkFully(ctx, o, &report, killer)
	default:
		report.Method, err = h.probe(ctx, o)
	}
	return report, during("check", "", err)
}

func (h *Host) probe(ctx context.Context, o CheckOptions) (Method, error) {
	// The line is for sh and for PowerShell.
	plan, err := NewPlan(Request{
		Name: "castoff-check-" + protocol.NewID(), Line: fmt.Sprintf("echo 'probe waiting'; sleep %.0f", probeLife.Seconds()),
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
		err = h.seeBeats(ctx, ref, probeBeats, plan.request.StartTimeout, ref.Name)[ref.Name]
	}
	if err == nil {
		_, err = h.awaitLog(ctx, ref, plan.request.StartTimeout, "the probe's output is not in its log", isWaiting)
	}
	if ctx.Err() != nil {
		// An interrupt leaves a moment to tidy up. Failing that, the probe ends by itself.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), 300*time.Millisecond)
		defer cancel()
	}
	_, tidyErr := h.Stop(ctx, ref, 0)
	if tidyErr == nil {
		tidyErr = h.removeStopped(ctx, ref, plan.request.StartTimeout)
	} else if !errors.Is(tidyErr, ErrNoJob) {
		h.warn(fmt.Sprintf("the probe %s may still be running; it ends by itself within %.0f minutes", ref.Name, probeLife.Minutes()))
	}
	if err == nil {
		err = tidyErr
	}
	return launch.Run.Method, err
}
