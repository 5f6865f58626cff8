package fleet

import (
	"context"

	"github.com/castoff-cli/castoff/launcher"
	"github.com/castoff-cli/castoff/transport"
	"github.com/castoff-cli/castoff/transport/local"
)

// A turn is one host's part in a pass. Its connection is open only while it
// holds a place in one of the pools.
type turn struct {
	*pass
	index int
	host  *launcher.Host
	place pool
}

// begin waits for a place among the calls, unless there is a reason not to start.
func (t *turn) begin(ctx context.Context) error {
	if t.halted() {
		return ErrHalted
	}
	if t.enter(ctx, t.calls) != nil {
		return endOf(ctx)
	}
	if t.halted() {
		t.leave()
		return ErrHalted
	}
	return nil
}

func (t *turn) open() error {
	host, err := t.Host(t.index)
	if err != nil {
		return err
	}
	t.host = host
	// The launcher knows this machine by its dialer, which never fails or waits.
	if _, inPlace := host.Dialer.(local.Dialer); !inPlace && (t.MaxFailures > 0 || host.WaitForHost > 0) {
		host.Dialer = &gate{Dialer: host.Dialer, turn: t}
	}
	return nil
}

// enter waits for a place in p. The turn must hold none.
func (t *turn) enter(ctx context.Context, p pool) error {
	if err := p.take(ctx); err != nil {
		return err
	}
	if ctx.Err() != nil {
		<-p
		return ctx.Err()
	}
	t.place = p
	return nil
}

// tryWatch moves the turn, with its connection, to a place among the watches if one is free.
func (t *turn) tryWatch() bool {
	if t.place != t.watches && t.watches.tryTake() {
		t.release()
		t.place = t.watches
	}
	return t.place == t.watches
}

// leave closes the connection and gives up its place.
func (t *turn) leave() {
	if t.host != nil {
		_ = t.host.Close() // The work is done, or has its own error.
	}
	t.release()
}

func (t *turn) release() {
	if t.place != nil {
		<-t.place
		t.place = nil
	}
}

func (t *turn) tell(run launcher.Run) {
	if t.OnRun != nil {
		t.OnRun(t.index, run)
	}
}

// A gate watches over the dials up to a host's first connection. It sends
// nothing to a host once the pass has halted, and lends a booting host's place
// to others between attempts.
type gate struct {
	transport.Dialer
	turn    *turn
	reached bool
}

func (g *gate) Dial(ctx context.Context) (transport.Conn, error) {
	t := g.turn
	if g.reached {
		return g.Dialer.Dial(ctx)
	}
	halt := &transport.DialError{Step: "connect", Err: ErrHalted, Permanent: true}
	if t.halted() {
		return nil, halt
	}
	if t.place == nil {
		if err := t.enter(ctx, t.calls); err != nil {
			return nil, err
		}
	}
	conn, err := g.Dialer.Dial(ctx)
	switch {
	case err != nil && t.MaxFailures == 0:
		// With MaxFailures the place is kept: this may be the failure that halts the pass.
		t.release()
	case err == nil && t.halted():
		_ = conn.Close() // It was never used.
		return nil, halt
	}
	g.reached = err == nil
	return conn, err
}
