// Package clock has the timeout of a dial.
package clock

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"
)

// A Clock is a dial's timeout, which stands still while the dial waits for the
// user, or for something that has a timeout of its own.
type Clock struct {
	timer  *time.Timer
	cancel context.CancelCauseFunc
	ctx    context.Context

	mu       sync.Mutex
	deadline time.Time
	left     time.Duration // while paused
	pauses   int
}

// A TimeoutError is the time that has run out.
type TimeoutError time.Duration

func (e TimeoutError) Error() string { return fmt.Sprintf("timed out after %v", time.Duration(e)) }

func (TimeoutError) Unwrap() error { return os.ErrDeadlineExceeded }

// Start returns a context that ends when the clock has run for limit.
func Start(ctx context.Context, limit time.Duration) (context.Context, *Clock) {
	c := &Clock{deadline: time.Now().Add(limit)}
	c.ctx, c.cancel = context.WithCancelCause(ctx)
	c.timer = time.AfterFunc(limit, func() { c.cancel(TimeoutError(limit)) })
	return c.ctx, c
}

// Pause stops the clock until resume is called.
func (c *Clock) Pause() (resume func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pauses++; c.pauses == 1 {
		c.left = time.Until(c.deadline)
		c.timer.Stop()
	}
	return sync.OnceFunc(func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.pauses--; c.pauses == 0 && c.ctx.Err() == nil {
			c.deadline = time.Now().Add(c.left)
			c.timer.Reset(c.left)
		}
	})
}

// Stop ends the context.
func (c *Clock) Stop() {
	c.cancel(nil)
	c.timer.Stop()
}
