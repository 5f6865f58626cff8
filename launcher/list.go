package launcher

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/castoff-cli/castoff/internal/fault"
	"github.com/castoff-cli/castoff/internal/host/protocol"
)

const maxTail = 1000

// ListOptions say which runs to list, and with how much of their logs.
type ListOptions struct {
	// All takes every run that the host keeps.
	All bool
	// States, unless it is empty, leaves out the runs in other states. Without
	// All, a job's earlier runs do not take their place.
	States []State
	// Tail is how many of each log's last lines to put in [Run.LogTail], up to 1,000.
	Tail int
}

// tailKinds says what a host, which names no states, takes a run in each of them for.
var tailKinds = map[State]string{
	Queued: "live", Running: "live", Stalled: "live", Succeeded: "good",
	Failed: "bad", Stopped: "bad", TimedOut: "bad", Lost: "bad",
}

// Validate reports whether the options make sense.
func (o ListOptions) Validate() error {
	for _, state := range o.States {
		if tailKinds[state] == "" {
			return fault.Fieldf("States", "--state: %q is not one of queued, running, stalled, succeeded, failed, stopped, timed_out, lost", state)
		}
	}
	if o.Tail < 0 || o.Tail > maxTail {
		return fault.Fieldf("Tail", "--tail must be from 0 to %d here; logs prints more", maxTail)
	}
	return nil
}

// tailOf spares the host reading the logs of runs that would be left out.
func (o ListOptions) tailOf() (kinds []string) {
	for state, kind := range tailKinds {
		if o.Tail > 0 && o.takes(state) {
			kinds = append(kinds, kind)
		}
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

func (o ListOptions) takes(state State) bool {
	return len(o.States) == 0 || slices.Contains(o.States, state)
}

// Status returns every live run of the job, or else its latest, and any that has
// daemons. With no name it does so for all of the host's jobs.
func (h *Host) Status(ctx context.Context, ref Ref) ([]Run, error) {
	return h.List(ctx, ref, ListOptions{})
}

// List is [Host.Status] with options. It makes one call, and returns each job's
// runs together, oldest first.
func (h *Host) List(ctx context.Context, ref Ref, o ListOptions) ([]Run, error) {
	runs, err := h.list(ctx, ref, o)
	return runs, during("status", ref.Name, err)
}

func (h *Host) list(ctx context.Context, ref Ref, o ListOptions) (runs []Run, err error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	c, err := ref.call(protocol.Inspect)
	if err != nil {
		return nil, err
	}
	c.All, c.Ages, c.Tail, c.TailOf = o.All, true, o.Tail, o.tailOf()
	var clock logClock
	all, err := h.askForRuns(ctx, c, 0, clock.line)
	if err == nil && ref.Request != "" {
		all, err = ofRequest(all, ref.Request)
	}
	if err != nil {
		return nil, err
	}
	for len(all) > 0 {
		n := 1
		for n < len(all) && all[n].Name == all[0].Name {
			n++
		}
		runs, all = append(runs, o.pick(all[:n], &clock)...), all[n:]
	}
	return runs, nil
}

// pick takes one job's runs.
func (o ListOptions) pick(all []*protocol.Facts, clock *logClock) (runs []Run) {
	var latest *protocol.Facts
	if !slices.ContainsFunc(all, holdsPlace) {
		latest = latestOf(all)
	}
	for _, f := range all {
		if run := newRun(f); (o.All || holdsPlace(f) || f.Daemons > 0 || f == latest) && o.takes(run.State) {
			run.LogTail = run.LogTail[max(0, len(run.LogTail)-o.Tail):]
			run.SeenAt, run.OutputAge = clock.now, clock.outputAge(f)
			runs = append(runs, run)
		}
	}
	return runs
}

// A logClock holds what follows the blocks of a list: when logs last grew, and the time.
type logClock struct {
	grew map[string]time.Time // by run id
	now  time.Time
}

func (c *logClock) line(kind, text string) {
	const maxLogs = 200_000 // more than a list can have runs
	switch kind {
	case "now":
		c.now = protocol.ParseTime(text)
	case "grew":
		when, path, _ := strings.Cut(text, " ")
		path = strings.TrimSuffix(path, "/log")
		if id := path[strings.LastIndex(path, "-")+1:]; len(id) == 16 && len(c.grew) < maxLogs {
			if c.grew == nil {
				c.grew = map[string]time.Time{}
			}
			c.grew[strings.Clone(id)] = protocol.ParseTime(when)
		}
	}
}

func (c *logClock) outputAge(f *protocol.Facts) *time.Duration {
	grew := c.grew[f.ID]
	if !holdsPlace(f) || f.PID == 0 || grew.IsZero() || c.now.IsZero() {
		return nil
	}
	// A log is made when its run joins the queue.
	if grew.Before(f.Started) {
		grew = f.Started
	}
	return new(max(c.now.Sub(grew), 0))
}

// inspect returns the runs that ref covers, of which those that have ended badly have their last lines.
func (h *Host) inspect(ctx context.Context, ref Ref, patience time.Duration) ([]*protocol.Facts, error) {
	c, err := ref.call(protocol.Inspect)
	if err != nil {
		return nil, err
	}
	return h.askForRuns(ctx, asInspect(c), patience, nil)
}

// asInspect returns a call that looks once at what a wait would report.
func asInspect(c protocol.Call) protocol.Call {
	c.Verb, c.Tail, c.TailOf = protocol.Inspect, protocol.TailLines, []string{tailKinds[Failed]}
	return c
}

// askForRuns returns at least one run, if the call names anything.
func (h *Host) askForRuns(ctx context.Context, c protocol.Call, patience time.Duration, onLine func(kind, text string)) ([]*protocol.Facts, error) {
	var removed string
	all, err := h.ask(ctx, c, patience, func(kind, text string) {
		if kind == "last" {
			removed = text
		} else if onLine != nil {
			onLine(kind, text)
		}
	})
	if err != nil {
		return nil, err
	}
	for _, f := range all {
		f.Superseded = baseName(f.Path) < removed // A folder's name begins with its number.
	}
	all = slices.DeleteFunc(all, func(f *protocol.Facts) bool { return !strings.HasPrefix(f.ID, c.Run) })
	if len(all) == 0 && c.Name+c.Run != "" {
		return nil, ErrNoJob
	}
	return all, nil
}
