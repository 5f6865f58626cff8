package launcher

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/castoff-cli/castoff/internal/protocol"
)

// defaultGrace is how long a run that is replaced or out of time has to end itself.
const defaultGrace = 10 * time.Second

// A Ref names a job, and perhaps one of its runs.
type Ref struct {
	Name string
	// Run is a run's id. If it is empty, each method says which runs it takes.
	Run string
}

// Validate reports whether a job and run could be called this. An empty name
// passes, though only [Host.Status] takes one.
func (r Ref) Validate() error {
	if r.Name != "" {
		if err := checkName("job name", r.Name); err != nil {
			return err
		}
	}
	if r.Run != "" && !runPattern.MatchString(r.Run) {
		return fmt.Errorf("%q is not a run id, which is 16 hexadecimal digits", r.Run)
	}
	return nil
}

func (r Ref) call(verb protocol.Verb) (protocol.Call, error) {
	if r.Name == "" && verb != protocol.Inspect {
		return protocol.Call{}, errors.New("no job is named")
	}
	return protocol.Call{Verb: verb, Name: r.Name, Run: r.Run, Tail: -1}, r.Validate()
}

var errNoRun = fmt.Errorf("%w: it reports no run", protocol.ErrGarbled)

// Status returns every live run of the job, or else its latest. With no name it
// does so for all of the host's jobs.
func (h *Host) Status(ctx context.Context, ref Ref) ([]Run, error) {
	all, err := h.inspect(ctx, ref)
	if err != nil {
		return nil, during("status", ref.Name, err)
	}
	var runs []Run
	live := map[string]bool{}
	for i, f := range all {
		live[f.Name] = live[f.Name] || holdsPlace(f)
		latest := i == len(all)-1 || all[i+1].Name != f.Name
		if holdsPlace(f) || latest && !live[f.Name] {
			runs = append(runs, newRun(f))
		}
	}
	return runs, nil
}

// inspect returns all runs that ref covers: at least one, if it names anything.
func (h *Host) inspect(ctx context.Context, ref Ref) ([]*protocol.Facts, error) {
	c, err := ref.call(protocol.Inspect)
	if err != nil {
		return nil, err
	}
	all, err := h.ask(ctx, c, nil)
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(f *protocol.Facts) bool { return ref.Run != "" && f.ID != ref.Run })
	if len(all) == 0 && ref != (Ref{}) {
		return nil, ErrNoJob
	}
	return all, nil
}

// revisit inspects a run that this client has launched. The job may be
// restarting sshd or WinRM, so it keeps trying for that long.
func (h *Host) revisit(ctx context.Context, ref Ref, patience time.Duration) ([]*protocol.Facts, error) {
	deadline, pause := time.Now().Add(patience), newPause()
	for {
		if err := h.connect(ctx, deadline); err != nil {
			return nil, err
		}
		runs, err := h.inspect(ctx, ref)
		if !isLost(err) && !isAway(err) || !time.Now().Before(deadline) {
			return runs, err
		}
		h.debugf("%v; trying again", err)
		_ = h.Close() // It has failed already.
		if err := sleep(ctx, pause.NextBackOff()); err != nil {
			return nil, err
		}
	}
}

// Stop cancels the job's queued runs and ends every process of the others,
// finished runs' daemons included: it asks, waits for up to grace, kills, and
// checks. It returns the runs that it touched, or else the latest. Processes
// that survive are an error, which comes with the runs.
func (h *Host) Stop(ctx context.Context, ref Ref, grace time.Duration) ([]Run, error) {
	runs, err := h.change(ctx, ref, protocol.Stop, max(grace, 0))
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

// Remove deletes the job's records and logs, or one run's. It refuses while any
// of their processes lives.
func (h *Host) Remove(ctx context.Context, ref Ref) error {
	_, err := h.change(ctx, ref, protocol.Remove, 0)
	return during("remove", ref.Name, err)
}

func (h *Host) change(ctx context.Context, ref Ref, verb protocol.Verb, grace time.Duration) ([]Run, error) {
	c, err := ref.call(verb)
	if err != nil {
		return nil, err
	}
	c.Grace = grace
	all, err := h.ask(ctx, c, nil)
	if err == nil && len(all) == 0 && verb != protocol.Remove {
		err = errNoRun
	}
	runs := make([]Run, len(all))
	for i, f := range all {
		runs[i] = newRun(f)
	}
	return runs, err
}
