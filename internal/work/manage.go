package work

import (
	"context"
	"errors"

	"github.com/castoff-cli/castoff/launcher"
)

// Status lists runs.
func Status(ref launcher.Ref, o launcher.ListOptions) Task {
	return Task{do: func(ctx context.Context, t *turn) Result {
		runs, err := t.host.List(ctx, ref, o)
		return Result{Runs: runs, Err: err}
	}}
}

// Remove removes a job, a run, or what is old enough.
func Remove(ref launcher.Ref, o launcher.RemoveOptions) Task {
	return Task{do: func(ctx context.Context, t *turn) Result {
		const maxNames = 1 << 20
		var names []string
		o := o
		o.OnRemoved = func(name string) { names = append(names[:min(len(names), maxNames)], name) }
		err := t.host.Remove(ctx, ref, o)
		return Result{Removed: names, Err: err, Needless: err == nil && o.OlderThan > 0 && len(names) == 0}
	}}
}

// MissingOK returns the task, for which a host with no such job or run is a success.
func (task Task) MissingOK() Task {
	do := task.do
	task.do = func(ctx context.Context, t *turn) Result {
		result := do(ctx, t)
		if errors.Is(result.Err, launcher.ErrNoJob) {
			result.Err, result.Needless = nil, true
		}
		return result
	}
	return task
}
