package ssh

import (
	"context"
	"fmt"
	"os"
	"time"
)

// A clock is a dial's timeout, which stands still while the dial waits for the
// user, or for something that has a timeout of its own.
type clock struct {
	timer    *time.Timer
	deadline time.Time
	cancel   context.CancelCauseFunc
	ctx      context.Context
}

type timeoutError time.Duration

func (e timeoutError) Error() string { return fmt.Sprintf("timed out after %v", time.Duration(e)) }

func (timeoutError) Unwrap() error { return os.ErrDeadlineExceeded }

func startClock(ctx context.Context, limit time.Duration) (context.Context, *clock) {
	c := &clock{deadline: time.Now().Add(limit)}
	c.ctx, c.cancel = context.WithCancelCause(ctx)
	c.timer = time.AfterFunc(limit, func() { c.cancel(timeoutError(limit)) })
	return c.ctx, c
}

// pause stops the clock until resume is called. Pauses do not overlap.
func (c *clock) pause() (resume func()) {
	left := time.Until(c.deadline)
	c.timer.Stop()
	return func() {
		if c.ctx.Err() == nil {
			c.deadline = time.Now().Add(left)
			c.timer.Reset(left)
		}
	}
}

func (c *clock) stop() {
	c.cancel(nil)
	c.timer.Stop()
}
