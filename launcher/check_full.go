package launcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/castoff-cli/castoff/internal/fault"
	"github.com/castoff-cli/castoff/internal/host/protocol"
	"github.com/castoff-cli/castoff/transport"
)

const (
	// unixAway outlasts the 10 seconds for which logind keeps a user's manager.
	unixAway = 15 * time.Second
	// windowsAway gives Windows time to unload the user's profile, for which it documents none.
	windowsAway  = 90 * time.Second
	tidyPatience = 2 * time.Minute
	// probeText fits no single-byte code page. scripts/probe/hold.cmd has it too.
	probeText = "é€ж"
)

// The probes of each system, in the order of the report.
var (
	unixProbes    = strings.Fields("run status wait logs output fetch stop rm script setsid nohup systemd sudo pipe stderr daemon")
	windowsProbes = strings.Fields("run status wait logs output fetch stop rm script start-process breakaway task wmi system pipe stderr daemon batch start-job hkcu cim")
)

// A fullCheck has two rounds, each with an absence. The first has one job alone,
// since a task's logon would keep the user's profile loaded and hide what logout does to it.
type fullCheck struct {
	CheckOptions
	host    *Host
	report  *Report
	windows bool
	// killer is what would end a job that has only left the process session.
	killer   string
	elevated bool
	prefix   string
	// jobs may exist on the host, and the empty ones as a folder with no run.
	jobs, empty []string
	// hint comes from the first failure that has one.
	hint string
}

func (h *Host) checkFully(ctx context.Context, o CheckOptions, report *Report, killer string) error {
	c := &fullCheck{CheckOptions: o, host: h, report: report, windows: h.OS == transport.Windows, killer: killer}
	c.prefix = "castoff-check-" + protocol.NewID() + "-"
	names, away := unixProbes, unixAway
	if c.windows {
		names, away = windowsProbes, windowsAway
	}
	c.Away, c.StartTimeout = cmp.Or(c.Away, away), cmp.Or(c.StartTimeout, defaultStartTimeout)
	// Flags that do not fit the host are no finding about it.
	if plan, err := NewPlan(Request{Name: "check", Line: "exit", Detach: o.Detach, System: o.System, StartTimeout: o.StartTimeout}); err != nil {
		return err
	} else if _, _, err := plan.job(h.OS, h.Sudo); err != nil {
		return &fault.Error{Text: err.Error(), Hint: Hint(err), Cause: ErrRefused}
	}
	for _, name := range names {
		report.Probes = append(report.Probes, Probe{Name: name})
	}
	if inPlace(h.Dialer) {
		report.Notes = append(report.Notes, "with --local there is no logout to survive; check over SSH or WinRM for that")
	}
	// A fleet would turn the wait into a look.
	pacer := h.Pacer
	h.Pacer = nil
	defer func() { h.Pacer = pacer }()

	payload := c.tryPayload(ctx)
	c.tryWaysOut(ctx, payload)
	c.seeDaemonGone(ctx, payload)
	c.tidy(ctx)
	return c.conclude(ctx)
}

// record keeps a probe's first result, unless a later one is a failure. What
// comes after an interrupt says nothing of the host.
func (c *fullCheck) record(ctx context.Context, name string, result ProbeResult, detail string) {
	at := slices.IndexFunc(c.report.Probes, func(p Probe) bool { return p.Name == name })
	if at < 0 || ctx.Err() != nil {
		return
	}
	if p := &c.report.Probes[at]; p.Result == "" || result == ProbeFailed && p.Result != ProbeFailed {
		p.Result, p.Detail = result, strings.ReplaceAll(detail, c.prefix, "")
	}
}

// judge records a failure, or else the proof if there is one. It reports whether err is nil.
func (c *fullCheck) judge(ctx context.Context, name string, err error, proof string) bool {
	if err != nil {
		c.hint = cmp.Or(c.hint, Hint(err))
		c.record(ctx, name, ProbeFailed, err.Error())
	} else if proof != "" {
		c.record(ctx, name, ProbeOK, proof)
	}
	return err == nil
}

// life ends the probes of a client that never comes back.
func (c *fullCheck) life() time.Duration { return 2*c.Away + 15*c.StartTimeout + probeLife }

// plan completes the request for one of the check's jobs.
func (c *fullCheck) plan(role string, r Request) (*Plan, error) {
	seconds := func(d time.Duration) string { return strconv.Itoa(int(max(d, time.Second) / time.Second)) }
	r.Name, r.Heartbeat, r.Settle, r.StartTimeout = c.prefix+role, time.Second, cmp.Or(r.Settle, -1), c.StartTimeout
	r.Env = append(r.Env, "PROBE_TEXT="+probeText, "PROBE_LIFE="+seconds(c.life()), "PROBE_PATIENCE="+seconds(c.StartTimeout))
	return NewPlan(r)
}

func (c *fullCheck) launch(ctx context.Context, role string, r Request) (Launch, error) {
	plan, err := c.plan(role, r)
	if err != nil {
		return Launch{Outcome: OutcomeNotStarted}, err
	}
	launch, err := c.host.Launch(ctx, plan)
	if launch.Outcome != OutcomeRefused && launch.Outcome != OutcomeNotStarted {
		c.jobs = append(c.jobs, plan.Name())
	} else if c.windows && r.Detach != StartProcess {
		// These methods fail only after the job's folder has been made.
		c.empty = append(c.empty, plan.Name())
	}
	if err != nil {
		// Without the step and the job's name, which the probe's own name replaces.
		err = cmp.Or(errors.Unwrap(err), err)
	}
	return launch, err
}

// stayAway ends the session, and returns the trouble with each job that did not live through the absence.
func (c *fullCheck) stayAway(ctx context.Context, jobs ...string) map[string]error {
	_ = c.host.Close() // Ending the session is the test, however it ends.
	c.host.debugf("check: disconnecting for %v", c.Away)
	_ = sleep(ctx, c.Away) // The look reports an interrupt.
	return c.host.seeBeats(ctx, Ref{}, 2, c.StartTimeout, jobs...)
}

func (c *fullCheck) survival() string {
	return fmt.Sprintf("the heartbeat advances after %v disconnected", c.Away)
}

// tidy stops and removes every job, also after an interrupt.
func (c *fullCheck) tidy(interruptible context.Context) {
	h := c.host
	if len(c.jobs)+len(c.empty) == 0 {
		return
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(interruptible))
	defer cancel()
	defer context.AfterFunc(interruptible, func() { time.AfterFunc(tidyPatience, cancel) })()
	if interruptible.Err() != nil {
		h.warn("removing the check's jobs; Ctrl-C again leaves them on the host")
	}
	for _, name := range c.empty {
		if err := h.Remove(ctx, Ref{Name: name}); !errors.Is(err, ErrNoJob) {
			c.judge(interruptible, "rm", err, "")
		}
	}
	var left []string
	for _, name := range c.jobs {
		ref := Ref{Name: name}
		var err error
		// Calls are dear on Windows, and these two have usually ended.
		if ended := name == c.prefix+payloadRole || name == c.prefix+lineRole; !ended || h.Remove(ctx, ref) != nil {
			if _, err = h.Stop(ctx, ref, 0); errors.Is(err, ErrNoJob) {
				continue
			}
			c.judge(interruptible, "stop", err, "")
			if name == c.prefix+"system" {
				c.judge(interruptible, "system", err, "")
			}
			if err == nil {
				err = h.removeStopped(ctx, ref, c.StartTimeout)
				c.judge(interruptible, "rm", err, "")
			}
		}
		if err != nil {
			left = append(left, name)
		}
	}
	if len(left) > 0 {
		h.warn(fmt.Sprintf("left on the host, to end by themselves within %.0f minutes: %s", c.life().Minutes(), strings.Join(left, ", ")))
		return
	}
	runs, err := h.Status(interruptible, Ref{})
	if at := slices.IndexFunc(runs, func(r Run) bool { return strings.HasPrefix(r.Name, c.prefix) }); at >= 0 {
		err = fmt.Errorf("the job %s is still listed", runs[at].Name)
	}
	c.judge(interruptible, "rm", err, "none of the check's jobs is left")
}

// conclude fills in the probes that were never reached.
func (c *fullCheck) conclude(ctx context.Context) error {
	var failed []string
	for _, p := range c.report.Probes {
		if p.Result == ProbeFailed {
			failed = append(failed, p.Name)
		}
	}
	why, err := "it depends on a probe that failed", error(&fault.Error{Text: "failed: " + strings.Join(failed, ", "), Hint: c.hint})
	if ctx.Err() != nil {
		why, err = "the check was interrupted", ctx.Err()
	}
	reached := true
	for i, p := range c.report.Probes {
		if p.Result == "" {
			c.report.Probes[i], reached = Probe{p.Name, ProbeNotTried, why}, false
		}
	}
	switch {
	case len(failed) > 0 || ctx.Err() != nil:
		return err
	case !reached:
		return errors.New("some probes were never reached")
	}
	return nil
}
