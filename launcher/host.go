package launcher

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/castoff-cli/castoff/transport"
)

// A Host is one machine and the way to it. It connects when first used, and
// keeps the connection until Close. Use it from one goroutine at a time.
type Host struct {
	// Dialer connects to the host.
	Dialer transport.Dialer
	// OS is detected if it is empty, and then set.
	OS transport.OS
	// Dir is the job directory on the host: by default .castoff in the login's
	// home, from which a relative path also starts.
	Dir string

	// Sudo runs payloads as root on Unix, and stops and removes them as root.
	Sudo bool
	// SudoPassword, if set, is called when sudo wants a password. It returns ""
	// if there is none.
	SudoPassword func(context.Context) (string, error)

	// WaitForHost is how long to keep trying a host that does not let us in.
	// Wait and Logs try to get a lost connection back for this long, and for at
	// least five minutes. So they do with a host that has answered any earlier call.
	WaitForHost time.Duration

	// OnRun, if set, is told of the run each time that Launch, Wait or Logs
	// learns something of it. Launch first calls it when the run is confirmed,
	// before any wait for readiness.
	OnRun func(Run)
	// OnWarning, if set, receives messages for the user.
	OnWarning func(string)
	// OnDebug, if set, receives a trace of each step. It holds no secrets.
	OnDebug func(string)

	conn transport.Conn
	// answered is set once the host program has run here. From then on, a host
	// that lets nobody in is taken to be restarting.
	answered bool
	// What sudo has been found to need.
	password string
	terminal bool
}

// Close drops the connection. Jobs go on, and the Host can be used again.
func (h *Host) Close() error {
	if h.conn == nil {
		return nil
	}
	conn := h.conn
	h.conn = nil
	return conn.Close()
}

// connect makes sure of a connection, trying until the deadline and at least once.
func (h *Host) connect(ctx context.Context, deadline time.Time) error {
	if h.Dialer == nil {
		return errors.New("the host has no Dialer")
	}
	pause := newPause()
	for h.conn == nil {
		if err := ctx.Err(); err != nil {
			return err
		}
		conn, err := h.Dialer.Dial(ctx)
		if err == nil {
			h.conn = conn
			break
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		dial, ok := errors.AsType[*transport.DialError](err)
		if ok && dial.Permanent || !time.Now().Before(deadline) {
			return err
		}
		h.debugf("%v; trying again", err)
		if err := sleep(ctx, min(pause.NextBackOff(), time.Until(deadline))); err != nil {
			return err
		}
	}
	if h.OS == "" {
		h.OS = h.conn.OS()
	}
	return nil
}

// isAway reports whether err is what a host gives while sshd or the system
// restarts. One that is going down may accept a login and then run nothing.
func isAway(err error) bool {
	dial, ok := errors.AsType[*transport.DialError](err)
	return ok && !dial.Permanent || errors.Is(err, errNoProgram)
}

// newPause spaces out attempts, with jitter so that a fleet does not return all at once.
func newPause() *backoff.ExponentialBackOff {
	pause := backoff.NewExponentialBackOff()
	pause.InitialInterval, pause.MaxInterval = 250*time.Millisecond, 10*time.Second
	return pause
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (h *Host) tell(r Run) {
	if h.OnRun != nil {
		h.OnRun(r)
	}
}

func (h *Host) warn(text string) {
	if h.OnWarning != nil {
		h.OnWarning(text)
	}
}

func (h *Host) debugf(format string, args ...any) {
	if h.OnDebug != nil {
		h.OnDebug(fmt.Sprintf(format, args...))
	}
}
