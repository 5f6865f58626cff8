package launcher

import (
	"context"
	"fmt"
	"regexp"
	"time"

	"github.com/castoff-cli/castoff/internal/fault"
	"github.com/castoff-cli/castoff/internal/host/protocol"
)

// defaultGrace is how long a run that is replaced or out of time has to end itself.
const defaultGrace = 10 * time.Second

// A Ref names a job, and perhaps one of its runs.
type Ref struct {
	Name string
	// Run is a run's id, or a prefix that only one of the job's runs has. If it is
	// empty, each method says which runs it takes.
	Run string
}

var runPrefix = regexp.MustCompile(`^[0-9a-f]{1,16}$`)

// Validate reports whether a job and run could be called this. An empty name
// passes, though few methods take one.
func (r Ref) Validate() error {
	if r.Name != "" {
		if err := checkName("job name", r.Name); err != nil {
			return fault.Field("Name", err)
		}
	}
	if r.Run != "" && !runPrefix.MatchString(r.Run) {
		return fault.Fieldf("Run", "%q is not a run id, which is 16 hexadecimal digits, or the start of one", r.Run)
	}
	return nil
}

func (r Ref) call(verb protocol.Verb) (protocol.Call, error) {
	if r.Name == "" && verb != protocol.Inspect {
		return protocol.Call{}, fault.Fieldf("Name", "no job is named")
	}
	return protocol.Call{Verb: verb, Name: r.Name, Run: r.Run, Tail: -1}, r.Validate()
}

var errNoRun = fmt.Errorf("%w: it reports no run", protocol.ErrGarbled)

// Stop cancels the job's queued runs and ends every process of the others,
// finished runs' daemons included: it asks, waits for up to grace, kills, and
// checks. It returns the runs that it touched, or else the latest. Processes
// that survive are an error, which comes with the runs.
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
		runs[i] = newRun(f)
		if err == nil && verb == protocol.Stop && (holdsPlace(f) || !runs[i].State.Ended()) {
			err = fmt.Errorf("run %s is still live", f.ID)
		}
	}
	return runs, err
}
