package fleet

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/castoff-cli/castoff/internal/pace"
	"github.com/castoff-cli/castoff/launcher"
	"github.com/castoff-cli/castoff/transport"
)

// A pool holds a token for each open connection of one kind.
type pool chan struct{}

// release gives back the place that p stands for, if any, and forgets it.
func (p *pool) release() {
	if *p != nil {
		<-*p
		*p = nil
	}
}

func (p pool) tryTake() bool {
	select {
	case p <- struct{}{}:
		return true
	default:
		return false
	}
}

// A turn is one host's part in a pass. Its connection is open only while it
// holds a place in one of the pools. It is the [pace.Pacer] of its host.
type turn struct {
	*pass
	host *launcher.Host
	// place is the pool that covers the connection, and home the one to wait for
	// when there is none. A new watch also keeps its call until it sees a live run.
	place, home, call pool
	// reached is set by the first connection.
	reached bool
	// watch is that of the call under way, known its run, and pause the time to its next poll.
	watch pace.Watch
	known launcher.Run
	pause time.Duration
}

// begin waits for a place among the calls, unless there is a reason not to start.
func (t *turn) begin(ctx context.Context) error {
	if ctx.Err() != nil || !t.halted() && t.enter(ctx) != nil {
		return fmt.Errorf("%w: %w", ErrNotTried, ctx.Err())
	}
	if t.halted() {
		t.leave()
		return errHalted
	}
	return nil
}

// enter waits for a place in the turn's home, unless it has one.
func (t *turn) enter(ctx context.Context) error {
	if t.place != nil {
		return nil
	}
	select {
	case t.home <- struct{}{}:
		t.place = t.home
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		t.place.release()
	}
	return ctx.Err()
}

// leave closes the connection and gives up its place.
func (t *turn) leave() {
	if t.host != nil {
		_ = t.host.Close() // The work is done, or has its own error.
	}
	t.call.release()
	t.place.release()
}

// Dial sends nothing to a new host once the pass has halted.
func (t *turn) Dial(ctx context.Context, d transport.Dialer) (transport.Conn, error) {
	halt := &transport.DialError{Step: "connect", Err: errHalted, Permanent: true}
	if !t.reached && t.halted() {
		return nil, halt
	}
	if err := t.enter(ctx); err != nil {
		return nil, err
	}
	conn, err := d.Dial(ctx)
	if err == nil && !t.reached && t.halted() {
		_ = conn.Close() // It was never used.
		return nil, halt
	}
	t.reached = t.reached || err == nil
	return conn, err
}

// Pause lends the place of a booting or polled host to others. With MaxFailures
// a booting host keeps it: this may be the failure that halts the pass.
func (t *turn) Pause() {
	t.call.release()
	if t.place == t.polls || !t.reached && t.MaxFailures == 0 {
		t.place.release()
	}
}

// MayWait moves the turn, with its connection, to a place among the watches if one is free.
func (t *turn) MayWait() bool {
	if t.place != t.watches && t.watches.tryTake() {
		t.call, t.place = t.place, t.watches
	}
	return t.place == t.watches
}

// Saw makes a call a watch once the host has answered with a live run.
func (t *turn) Saw(run launcher.Run) {
	if t.known = run; t.watch == pace.NoWatch || run.State.Ended() {
		return
	}
	if t.MayWait() {
		t.call.release()
	}
}

// Known is the run as it was last seen.
func (t *turn) Known() launcher.Run { return t.known }

const firstPoll, slowestPoll = time.Second, 15 * time.Second

// Begin keeps what is known only if it is of the run that the call is about.
func (t *turn) Begin(watch pace.Watch, name, id string) (end func()) {
	t.watch, t.pause = watch, firstPoll
	if t.known.Name != name || id != "" && id != t.known.ID {
		t.known = launcher.Run{}
	}
	if t.known.ID != "" {
		t.Saw(t.known)
	}
	return func() { t.watch, t.home = pace.NoWatch, t.calls }
}

// Admit lets a watch keep its connection if the client can afford that.
// Otherwise a wait looks now and then, with no connection in between. A log
// cannot be polled, so it stays on the host until there is a place among the watches.
func (t *turn) Admit(ctx context.Context) error {
	switch {
	case t.watch == pace.WatchLog && cap(t.watches) > 0:
		if t.home = t.watches; !t.known.State.Ended() && !t.MayWait() {
			t.leave()
			return t.enter(ctx)
		}
	case t.watch == pace.WatchEnd && t.known.ID != "" && !t.known.State.Ended() && t.place != t.watches:
		t.leave()
		t.home = t.polls
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(t.pause/2 + rand.N(t.pause/2)):
		}
		t.pause = min(t.pause*3/2, slowestPoll)
	}
	return nil
}
