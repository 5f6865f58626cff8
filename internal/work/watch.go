package work

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/castoff-cli/castoff/internal/pace"
	"github.com/castoff-cli/castoff/launcher"
	"github.com/castoff-cli/castoff/transport"
)

const (
	// A host is looked at every lookEvery, or in a large fleet so that looks are lookSpacing apart.
	lookEvery, lookSpacing = 2 * time.Second, 5 * time.Millisecond
	// A host with a live run may be away for as long as a wait allows.
	awayFor, rebootFor = 5 * time.Minute, 30 * time.Minute
)

// Watch lists runs again and again, and passes each look to see, until no host has a live run.
// A host keeps its connection if the client can afford that. unasked says that
// the user did not ask for the log lines of o.Tail, which must then hold no secret.
func Watch(ref launcher.Ref, o launcher.ListOptions, unasked bool, see func(Result)) Task {
	all := &lull{quiet: map[int]bool{}, over: make(chan struct{})}
	// A live run in another state must keep the watch going.
	states := o.States
	o.States = nil
	return Task{left: all.leave, do: func(ctx context.Context, t *turn) Result {
		pacer := t.host.Pacer
		defer pacer.Begin(pace.WatchEnd, "", "")()
		var last Result
		var answered time.Time
		for live, patience := false, awayFor; ; {
			began := time.Now()
			runs, err := t.host.List(ctx, ref, o)
			wasLive := live
			dial, _ := errors.AsType[*transport.DialError](err)
			switch {
			case ctx.Err() != nil && !answered.IsZero():
				return last
			case err == nil, errors.Is(err, launcher.ErrNoJob), errors.Is(err, launcher.ErrOtherRequest): // A rollout may yet get here.
				answered, live = time.Now(), slices.ContainsFunc(runs, func(run launcher.Run) bool { return !run.State.Ended() })
			case time.Since(answered) > patience, dial != nil && dial.Permanent:
				return Result{Err: err}
			}
			if slices.ContainsFunc(runs, func(run launcher.Run) bool { return run.Limits["reboots"] != "" }) {
				patience = rebootFor
			}
			last = Result{Index: t.index, Runs: toShow(runs, states, unasked), Err: err}
			see(last)
			all.note(t, began, live || wasLive && t.Size > 1)
			// To the fleet this is a wait, even where the run has yet to come.
			pacer.Saw(launcher.Run{ID: "awaited"})
			if pacer.Admit(ctx) != nil || !all.pause(ctx, max(lookEvery, time.Duration(t.Size)*lookSpacing)) {
				return last
			}
		}
	}}
}

func toShow(runs []launcher.Run, states []launcher.State, unasked bool) []launcher.Run {
	for i := range runs {
		if runs[i].Masked = runs[i].Masked && unasked; runs[i].Masked {
			runs[i].LogTail = nil
		}
	}
	return slices.DeleteFunc(runs, func(run launcher.Run) bool { return states != nil && !slices.Contains(states, run.State) })
}

// A lull is the time since any host had a live run. It ends a watch once every
// host has been looked at well into it, so the gap between two batches does not.
type lull struct {
	mu    sync.Mutex
	began time.Time
	// quiet has the hosts that have been looked at in it, and gone counts those that are not looked at any more.
	quiet map[int]bool
	gone  int
	over  chan struct{}
	once  sync.Once
}

func (l *lull) note(t *turn, lookBegan time.Time, live bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if live {
		l.began = time.Now()
		clear(l.quiet)
	} else if lookBegan.Sub(l.began) >= lookEvery {
		l.quiet[t.index] = true
		l.check(t.Size)
	}
}

func (l *lull) leave(index, size int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.quiet, index)
	l.gone++
	l.check(size)
}

func (l *lull) check(size int) {
	if len(l.quiet)+l.gone == size {
		l.once.Do(func() { close(l.over) })
	}
}

// pause reports whether the watch goes on.
func (l *lull) pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-l.over:
	case <-ctx.Done():
	}
	return false
}
