package ssh

import (
	"context"
	"errors"
	"sync"
)

var errNoPrompt = errors.New("there is no terminal to ask on")

// An asker puts one question at a time to the user, and remembers the outcome.
type asker struct {
	prompt   func(ctx context.Context, question string) (string, error)
	turn     chan struct{}
	outcomes sync.Map
}

type outcome struct {
	value any
	err   error
}

// once returns the outcome of ask, which runs once for each key, or with a nil
// key, every time. A question that was interrupted is left for the next caller.
func (a *asker) once(ctx context.Context, key any, ask func() (any, error)) (value any, fresh bool, err error) {
	if known, ok := a.outcomes.Load(key); ok {
		return known.(outcome).value, false, known.(outcome).err
	}
	select {
	case a.turn <- struct{}{}:
		defer func() { <-a.turn }()
	case <-ctx.Done():
		return nil, false, context.Cause(ctx)
	}
	if known, ok := a.outcomes.Load(key); ok {
		return known.(outcome).value, true, known.(outcome).err
	}
	if ctx.Err() != nil {
		return nil, false, context.Cause(ctx)
	}
	value, err = ask()
	if key != nil && (err == nil || ctx.Err() == nil) {
		a.outcomes.Store(key, outcome{value, err})
	}
	return value, true, err
}
