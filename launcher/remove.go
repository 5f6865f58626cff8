package launcher

import (
	"context"
	"errors"
	"time"

	"github.com/castoff-cli/castoff/internal/fault"
	"github.com/castoff-cli/castoff/internal/host/protocol"
)

// Remove deletes the job's records and logs, or one run's, and with them what
// Request.Once remembers. It refuses while any of their processes lives.
func (h *Host) Remove(ctx context.Context, ref Ref) error {
	c, err := ref.call(protocol.Remove)
	if err == nil {
		_, err = h.ask(ctx, c, 0, nil)
	}
	return during("remove", ref.Name, err)
}

// StopAndRemove is [Host.Stop] and then, if that has left nothing, [Host.Remove].
func (h *Host) StopAndRemove(ctx context.Context, ref Ref, grace time.Duration) error {
	// A job with no run to stop may still have successes to forget.
	if _, err := h.Stop(ctx, ref, grace); err != nil && !errors.Is(err, ErrNoJob) {
		return err
	}
	return h.removeStopped(ctx, ref, 3*time.Second)
}

// removeStopped allows for a host with no /proc, where rm can take the supervisor's
// last helpers for processes that the payload left.
func (h *Host) removeStopped(ctx context.Context, ref Ref, patience time.Duration) error {
	for deadline := time.Now().Add(patience); ; {
		if err := h.Remove(ctx, ref); !errors.Is(err, ErrRefused) || time.Now().After(deadline) {
			return err
		}
		_ = sleep(ctx, time.Second) // The next try reports an interrupt.
	}
}

// RemoveOlder removes the job, or one run, if all of it ended at least age ago by
// the host's clock and has no process. With no name it does so for every job. It
// keeps what Request.Once remembers. It returns the names of the jobs from which it
// has removed runs, even with an error.
func (h *Host) RemoveOlder(ctx context.Context, ref Ref, age time.Duration) (names []string, err error) {
	const maxNames = 1 << 20
	switch err = ref.Validate(); {
	case err != nil:
	case age <= 0:
		err = errors.New("--older-than must be longer than 0")
	case ref.Name == "" && ref.Run != "":
		err = fault.Fieldf("Name", "no job is named")
	default:
		_, err = h.ask(ctx, protocol.Call{Verb: protocol.Remove, Name: ref.Name, Run: ref.Run, OlderThan: age}, 0, func(kind, name string) {
			if kind == "removed" && len(names) < maxNames && checkName("job name", name) == nil {
				names = append(names, name)
			}
		})
	}
	return names, during("remove", ref.Name, err)
}
