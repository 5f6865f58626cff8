package launcher

import (
	"context"
	"errors"
	"time"

	"github.com/castoff-cli/castoff/internal/fault"
	"github.com/castoff-cli/castoff/internal/host/protocol"
)

// RemoveOptions say what [Host.Remove] may take. The zero value takes a job, or a
// run, that has no process.
type RemoveOptions struct {
	// Stop ends its processes first, as [Host.Stop] does with Grace.
	Stop  bool
	Grace time.Duration
	// OlderThan, if not zero, takes it only if all of it ended at least that long ago
	// by the host's clock, and keeps what Request.Once remembers. With no name, every job is looked at.
	OlderThan time.Duration
	// OnRemoved, if set, is told of each job from which OlderThan has taken runs.
	OnRemoved func(name string)
}

// stopEcho is how long after a stop a host with no /proc can take the supervisor's
// last helpers for processes that the payload left.
const stopEcho = 15 * time.Second

// Remove deletes the job's records and logs, or one run's, and with them what
// Request.Once remembers. It refuses while any of their processes lives. Of several
// options, the last count.
func (h *Host) Remove(ctx context.Context, ref Ref, options ...RemoveOptions) error {
	var o RemoveOptions
	if len(options) > 0 {
		o = options[len(options)-1]
	}
	if err := o.Validate(ref); err != nil {
		return during("remove", ref.Name, err)
	}
	if o.Stop {
		// A job with no run to stop may still have successes to forget.
		if _, err := h.Stop(ctx, ref, o.Grace); err != nil && !errors.Is(err, ErrNoJob) {
			return err
		}
	}
	for {
		_, err := h.ask(ctx, protocol.Call{Verb: protocol.Remove, Name: ref.Name, Run: ref.Run, OlderThan: o.OlderThan}, 0, func(kind, name string) {
			if kind == "removed" && o.OnRemoved != nil && checkName("job name", name) == nil {
				o.OnRemoved(name)
			}
		})
		if !errors.Is(err, ErrRefused) || h.stopped.name != ref.Name || time.Since(h.stopped.at) > stopEcho {
			return during("remove", ref.Name, err)
		}
		_ = sleep(ctx, time.Second) // The next try reports an interrupt.
	}
}

// Validate reports whether the options make sense for that job.
func (o RemoveOptions) Validate(ref Ref) error {
	switch {
	case o.OlderThan < 0:
		return fault.Fieldf("OlderThan", "--older-than must be longer than 0")
	case o.OlderThan > 0 && o.Stop:
		return fault.Field("Stop", fault.Hintf("--older-than takes only jobs that have ended and have no process", "--stop and --older-than cannot be used together"))
	case ref.Name == "" && (ref.Run != "" || o.OlderThan == 0):
		return fault.Fieldf("Name", "no job is named")
	}
	return ref.Validate()
}
