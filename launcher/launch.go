package launcher

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/castoff-cli/castoff/internal/protocol"
	"github.com/castoff-cli/castoff/transport"
	"github.com/castoff-cli/castoff/transport/local"
)

// An Outcome says what a launch did.
type Outcome string

// The outcomes of a launch.
const (
	// OutcomeStarted means that the payload started. It may have ended since.
	OutcomeStarted Outcome = "started"
	// OutcomeQueued means that the run is detached and waits for its place.
	OutcomeQueued Outcome = "queued"
	// OutcomeKept means that the same request was already live.
	OutcomeKept Outcome = "kept"
	// OutcomeSkipped means that the same request has already succeeded.
	OutcomeSkipped Outcome = "skipped"
	// OutcomeRefused means that the host was reached, and starting would be wrong.
	OutcomeRefused Outcome = "refused"
	// OutcomeNotStarted means that the payload certainly did not start.
	OutcomeNotStarted Outcome = "not_started"
	// OutcomeUnknown means that the payload may have started.
	OutcomeUnknown Outcome = "unknown"
)

// A Launch is the result of [Host.Launch].
type Launch struct {
	Outcome Outcome
	// Run is the run that was started, queued, kept or skipped. After an
	// unknown outcome it has the name and id to look for.
	Run Run
}

const (
	// interruptLinger lets a launch that the host already has report back, and
	// leaves time to exit within a second of Ctrl-C.
	interruptLinger = 550 * time.Millisecond
	// A launch whose connection fails is tried this often, and for this long if
	// the host cannot be reached, unless WaitForHost allows more.
	launchAttempts = 6
	launchPatience = 15 * time.Second
)

func (h *Host) retryFor() time.Duration { return max(h.WaitForHost, launchPatience) }

// Launch starts the plan's job, and returns once its supervisor is outside the
// session and has written a heartbeat. With Request.Ready it also waits for
// that, through any queue. If the connection fails it tries again under the same
// run id, so the payload starts at most once.
//
// The outcome is set even with an error, and after ctx has ended. A payload
// that fails early is no error: see Run.State and Run.LogTail.
func (h *Host) Launch(ctx context.Context, plan *Plan) (Launch, error) {
	if plan == nil || plan.Name() == "" {
		return Launch{Outcome: OutcomeNotStarted}, errors.New("launch: the plan does not come from NewPlan")
	}
	l := &launching{host: h, plan: plan, id: protocol.NewID()}
	err := l.pursue(ctx)
	if l.outcome != "" && h.OS == transport.Windows && !inPlace(h.Dialer) && (err == nil || errors.Is(err, ErrNotReady)) {
		if gone := l.confirmAfterwards(ctx); gone != nil {
			err = gone
		}
	}
	if err != nil && !errors.Is(err, ErrNotReady) {
		l.run.HeartbeatAge = nil // It may be from long before the wait broke off.
	}
	result, err := l.result(err)
	return result, during("launch", plan.Name(), err)
}

func inPlace(d transport.Dialer) bool {
	switch d.(type) {
	case local.Dialer, *local.Dialer:
		return true
	}
	return false
}

// launching is one launch, across its attempts.
type launching struct {
	host *Host
	plan *Plan
	// id is the new run's, until the host names another that it kept or skipped.
	id string

	outcome Outcome
	run     Run
	ready   string
	// possible is set once an attempt may have started the payload unseen.
	possible bool
}

// pursue makes attempts until one ends with the host's word, or no more are due.
func (l *launching) pursue(ctx context.Context) error {
	h := l.host
	if err := l.plan.checkEnv(); err != nil {
		return err
	}
	if err := h.connect(ctx, time.Now().Add(h.WaitForHost)); err != nil {
		return err
	}
	patient, pause := time.Now().Add(h.WaitForHost), newPause()
	for attempt := 1; ; attempt++ {
		err := l.attempt(ctx)
		confirmed := l.outcome != ""
		switch {
		case confirmed && (l.plan.request.Ready == "" || l.outcome == OutcomeSkipped):
			return nil
		case l.ready != "":
			return l.readiness()
		case !isLost(err), !confirmed && errors.Is(err, errSilent):
			return err
		case confirmed:
			l.run.loseTouch()
		}
		if attempt >= launchAttempts && time.Now().After(patient) {
			return err
		}
		h.warn(err.Error() + "; trying again")
		_ = h.Close() // It has failed already.
		if err := sleep(ctx, pause.NextBackOff()); err != nil {
			return err
		}
		if again := l.reconnect(ctx); again != nil {
			return fmt.Errorf("%v; then %w", err, again)
		}
	}
}

func (l *launching) reconnect(ctx context.Context) error {
	h := l.host
	if l.outcome == "" {
		return h.connect(ctx, time.Now().Add(h.retryFor()))
	}
	// A launch that did not find its run, because that has been removed, would start it again.
	_, err := h.revisit(ctx, Ref{Name: l.plan.Name(), Run: l.id}, h.reconnectFor())
	return err
}

func (l *launching) attempt(ctx context.Context) error {
	call := protocol.Call{Verb: protocol.Launch, Name: l.plan.Name(), Run: l.id, Grace: defaultGrace}
	x, err := l.host.call(ctx, call, l.plan, l.newExchange)
	if l.outcome == "" && l.run.ID == l.id && l.run.PID != 0 && l.host.OS != transport.Windows {
		// The host had confirmed the run, and was only watching it settle.
		l.confirm(OutcomeStarted)
	}
	if x.done && (l.outcome == "" || l.ready == "" && l.plan.request.Ready != "" && l.outcome != OutcomeSkipped) {
		err = fmt.Errorf("%w: it has no outcome", protocol.ErrGarbled)
	}
	certain := !x.abandon() || errors.Is(err, transport.ErrNotSent) || errors.Is(err, errNoProgram) ||
		x.err != nil && x.code != "unknown"
	l.possible = l.possible || !certain
	return err
}

func (l *launching) newExchange() *exchange {
	r := &l.plan.request
	x := &exchange{patience: r.StartTimeout + max(r.Settle, 0), linger: interruptLinger}
	if r.Settle == 0 && l.host.OS == transport.Windows {
		x.patience += windowsSettle
	}
	// The host times readiness itself, and time in the queue does not count.
	awaitReady := func() { x.allow(r.StartTimeout + replyTimeout) }
	x.onRun = func(f *protocol.Facts) {
		waited := l.run.PID == 0
		l.run = newRun(f)
		if l.outcome != "" {
			l.host.tell(l.run)
			if waited {
				awaitReady()
			}
		}
	}
	x.onLine = func(kind, text string) {
		switch kind {
		case "outcome":
			word, id, _ := strings.Cut(text, " ")
			if l.accept(Outcome(word), id) {
				awaitReady()
			}
		case "tick":
			if l.outcome != "" && l.run.PID == 0 {
				awaitReady()
			}
		case "ready":
			l.ready = text
		}
	}
	return x
}

// accept takes the host's outcome, if it has the run to show for it.
func (l *launching) accept(outcome Outcome, id string) bool {
	switch outcome {
	case OutcomeSkipped:
		if l.run.ID != id {
			l.run = Run{Name: l.plan.Name(), ID: id, State: Succeeded, ExitCode: new(int64)}
		}
	case OutcomeStarted, OutcomeQueued, OutcomeKept:
		if l.run.ID != id {
			return false
		}
	default:
		return false
	}
	if l.outcome == "" {
		l.id = id
		l.confirm(outcome)
	}
	return true
}

func (l *launching) confirm(outcome Outcome) {
	l.outcome = outcome
	if outcome == OutcomeStarted || outcome == OutcomeQueued {
		_, notes, _ := l.plan.job(l.host.OS, l.host.Sudo)
		for _, note := range notes {
			l.host.warn(note)
		}
	}
	l.host.tell(l.run)
}

func (l *launching) readiness() error {
	if l.ready != "timeout" {
		return nil
	}
	r := &l.plan.request
	left := "the job is left running"
	if l.run.State.Ended() {
		left = "the payload has ended, and anything that it started is left running"
	}
	return &failure{
		text: fmt.Sprintf("not ready after %v (%s); %s", r.StartTimeout, r.Ready, left),
		hint: "read its log, allow more time with --start-timeout, or stop it",
		kind: ErrNotReady,
	}
}

// confirmAfterwards looks at the run from a second session. Windows kills a
// session's processes when it ends, and cannot always say beforehand which.
func (l *launching) confirmAfterwards(ctx context.Context) error {
	if l.run.State.Ended() || l.outcome == OutcomeKept {
		return nil
	}
	runs, err := l.host.revisit(ctx, Ref{Name: l.plan.Name(), Run: l.id}, l.host.retryFor())
	if err != nil {
		l.outcome, l.possible = "", true
		return fmt.Errorf("it started, but was not seen to outlive the session: %w", err)
	}
	tail := l.run.LogTail
	l.run = newRun(runs[0])
	l.run.LogTail = tail
	if l.run.State == Lost {
		return &failure{
			text: "the run did not outlive the session that launched it: " + l.run.Reason,
			hint: "try --detach task, and prove it with castoff check",
		}
	}
	return nil
}

func (l *launching) result(err error) (Launch, error) {
	named := Run{Name: l.plan.Name()}
	switch {
	case l.outcome == OutcomeQueued && l.run.PID != 0:
		return Launch{OutcomeStarted, l.run}, err
	case l.outcome != "":
		return Launch{l.outcome, l.run}, err
	case l.possible:
		named.ID = l.id
		if errors.Is(err, errSilent) {
			err = fmt.Errorf("no heartbeat within %v", l.plan.request.StartTimeout)
		}
		if !errors.Is(err, ErrRefused) {
			return Launch{OutcomeUnknown, named}, fmt.Errorf("%w; the job may be running", err)
		}
		// A refused retry says nothing of an earlier attempt that is still on its way.
		return Launch{OutcomeUnknown, named}, fmt.Errorf("%v; an earlier attempt may have started the job", err)
	case errors.Is(err, ErrRefused):
		return Launch{OutcomeRefused, named}, err
	}
	return Launch{OutcomeNotStarted, named}, err
}
