package fleet

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/castoff-cli/castoff/launcher"
	"github.com/castoff-cli/castoff/transport"
)

const (
	firstPoll, slowestPoll = time.Second, 15 * time.Second
	// pollPatience matches how long a kept connection is retried.
	pollPatience = 5 * time.Minute
)

// watchFrom makes a call a watch once the host has answered with a live run.
func (t *turn) watchFrom(run launcher.Run) {
	if !run.State.Ended() {
		t.tryWatch()
		t.tell(run)
	}
}

// await waits for a run to end, of which known is what has been seen so far.
// It keeps the connection if the client can afford that, and polls otherwise.
func (t *turn) await(ctx context.Context, ref launcher.Ref, known launcher.Run) (launcher.Run, error) {
	if known.ID != "" && !t.tryWatch() {
		return t.poll(ctx, known)
	}
	call, hangUp := context.WithCancel(ctx)
	defer hangUp()
	t.host.OnRun = func(run launcher.Run) {
		if t.watchFrom(run); t.place != t.watches && !run.State.Ended() {
			hangUp()
		}
	}
	run, err := t.host.Wait(call, ref)
	if err != nil && call.Err() != nil && ctx.Err() == nil {
		return t.poll(ctx, run)
	}
	return latest(known, run), err
}

// poll asks about a run now and then, with no connection in between, until it
// ends or a place among the watches is free.
func (t *turn) poll(ctx context.Context, known launcher.Run) (launcher.Run, error) {
	ref := launcher.Ref{Name: known.Name, Run: known.ID}
	patience := max(t.host.WaitForHost, pollPatience)
	t.host.WaitForHost = 0 // A host that is down must not sit on a place.
	var failingSince time.Time
	for pause := firstPoll; ; pause = min(pause*3/2, slowestPoll) {
		t.leave()
		select {
		case <-ctx.Done():
			return known, ctx.Err()
		case <-time.After(pause/2 + rand.N(pause/2)):
		}
		if err := t.enter(ctx, t.polls); err != nil {
			return known, err
		}
		runs, err := t.host.Status(ctx, ref)
		if err != nil || len(runs) == 0 {
			failingSince = cmp.Or(failingSince, time.Now())
			if ctx.Err() == nil {
				known = outOfTouch(known)
			}
			if err = cmp.Or(err, launcher.ErrNoJob); final(err) || time.Since(failingSince) > patience {
				return known, err
			}
			continue
		}
		known, failingSince = runs[0], time.Time{}
		if known.State.Ended() {
			return known, nil
		}
		if t.watchFrom(known); t.place == t.watches {
			t.host.WaitForHost = patience
			return t.await(ctx, ref, known)
		}
	}
}

// final reports whether asking again cannot help.
func final(err error) bool {
	if dial, ok := errors.AsType[*transport.DialError](err); ok {
		return dial.Permanent
	}
	return errors.Is(err, launcher.ErrNoJob) || errors.Is(err, launcher.ErrRefused)
}

// follow copies a log until its run ends. A log cannot be polled, so a host
// that gets no place among the watches waits for one. Its log stays on the host.
func (t *turn) follow(ctx context.Context, ref launcher.Ref, known launcher.Run, sink LogSink, tail *int) (launcher.Run, error) {
	t.host.OnRun = t.watchFrom
	switch {
	case known.State.Ended():
	case known.ID == "" && t.watches.tryTake():
		// The place is set aside, while the dial still counts as a call.
		call := t.place
		t.place = t.watches
		answered := func() {
			if call != nil {
				<-call
				call = nil
			}
		}
		defer answered()
		if t.host.WaitForHost > 0 {
			answered()
		}
		t.host.OnRun = func(run launcher.Run) { answered(); t.watchFrom(run) }
	default:
		if known.ID != "" {
			t.tell(known)
		}
		if !t.tryWatch() {
			t.leave()
			if err := t.enter(ctx, t.watches); err != nil {
				return known, err
			}
		}
	}
	run, err := t.copyLog(ctx, ref, sink, launcher.LogOptions{Follow: true, Tail: tail})
	return latest(known, run), err
}

func (t *turn) copyLog(ctx context.Context, ref launcher.Ref, sink LogSink, o launcher.LogOptions) (launcher.Run, error) {
	w := sink(t.index)
	run, err := t.host.Logs(ctx, ref, w, o)
	return run, cmp.Or(err, w.Close())
}

// latest is what a watch saw, or else what was known before it.
func latest(known, run launcher.Run) launcher.Run {
	switch {
	case run.ID == "":
		return known
	case run.State == "" && run.PID == 0 && known.ID != "":
		return outOfTouch(known)
	}
	return run
}

// outOfTouch lets nothing old pass for current. A queued run keeps its state, so
// that an interrupt still tries to cancel it.
func outOfTouch(run launcher.Run) launcher.Run {
	if run.HeartbeatAge = nil; run.State != launcher.Queued {
		run.State = ""
	}
	return run
}
