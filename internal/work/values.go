package work

import (
	"context"

	"github.com/castoff-cli/castoff/launcher"
)

// Outputs reads a run's outputs, or only key if that is given, and passes them to show.
func Outputs(ref launcher.Ref, key string, show func(index int, outputs map[string]string)) Task {
	var keys []string
	if key != "" {
		keys = []string{key}
	}
	return Task{do: func(ctx context.Context, t *turn) Result {
		run, err := t.host.Outputs(ctx, ref, keys...)
		switch {
		case err != nil:
			run.Outputs, run.OutputWarnings = nil, nil // The hint has the first of those.
		case key != "":
			run.Outputs = map[string]string{key: run.Outputs[key]}
		}
		show(t.index, run.Outputs)
		return unjudged(run, err)
	}}
}

// Fetch copies a run's results into the folder that dir gives for its host.
func Fetch(ref launcher.Ref, dir func(index int) string, o launcher.FetchOptions) Task {
	return Task{do: func(ctx context.Context, t *turn) Result {
		fetched, err := t.host.Fetch(ctx, ref, dir(t.index), o)
		fetched.Run.OutputWarnings = nil
		result := unjudged(fetched.Run, err)
		if fetched.Run = (launcher.Run{}); err == nil {
			result.Fetched = &fetched
		}
		return result
	}}
}

// unjudged is the result of a task to which it is all one how the run ended.
func unjudged(run launcher.Run, err error) Result {
	result := judged(run, err)
	result.JobFailed = false
	return result
}
