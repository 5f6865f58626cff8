package launcher

import (
	"context"
	"fmt"
	"time"

	"github.com/castoff-cli/castoff/internal/host/protocol"
)

// defaultGrace is how long a run that is replaced or out of time has to end itself.
const defaultGrace = 10 * time.Second

var errNoRun = fmt.Errorf("%w: it reports no run", protocol.ErrGarbled)

// Stop cancels the job's queued runs and ends every process of the others: it asks,
// waits for up to grace, kills, and checks. It returns the runs that it touched, or
// else the latest. Processes that survive are an error, which comes with the runs.
//
// What a run that succeeded without Request.Ready has left may be its product, such as a
// database that it restarted. That is left running, as an error, unless ref has Run or Daemons.
func (h *Host) Stop(ctx context.Context, ref Ref, grace time.Duration) ([]Run, error) {
	runs, err := h.change(ctx, ref, protocol.Stop, max(grace, 0))
	if err == nil {
		h.stopped.name, h.stopped.at = ref.Name, time.Now()
	}
	return runs, during("stop", ref.Name, err)
}

// Cancel ends the run, or the job's latest, only if it is still queued. It
// returns the run as it then is.
func (h *Host) Cancel(ctx context.Context, ref Ref) (Run, error) {
	runs, err := h.change(ctx, ref, protocol.Cancel, 0)
	if err != nil {
		return Run{}, during("cancel", ref.Name, err)
	}
	return runs[len(runs)-1], nil
}

func (h *Host) change(ctx context.Context, ref Ref, verb protocol.Verb, grace time.Duration) ([]Run, error) {
	c, err := ref.call(verb)
	if err != nil {
		return nil, err
	}
	c.Grace = grace
	all, err := h.ask(ctx, c, 0, nil)
	if err == nil && len(all) == 0 {
		err = errNoRun
	}
	runs := make([]Run, len(all))
	for i, f := range all {
		runs[i] = h.runOf(f)
		if err == nil && verb == protocol.Stop && (holdsPlace(f) || !runs[i].State.Ended()) {
			err = fmt.Errorf("run %s is still live", f.ID)
		}
	}
	return runs, err
}
