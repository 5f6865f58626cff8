package launcher

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/castoff-cli/castoff/internal/protocol"
)

// minReconnect is long enough for most hosts to reboot.
const minReconnect = 5 * time.Minute

func (h *Host) reconnectFor() time.Duration { return max(h.WaitForHost, minReconnect) }

// Wait returns the job's latest run once it has ended, reconnecting as needed.
// With an error it returns the run as it was last seen, if it was. If the
// connection had been lost, a run that had started then has no state.
func (h *Host) Wait(ctx context.Context, ref Ref) (Run, error) {
	c, err := ref.call(protocol.Wait)
	if err != nil {
		return Run{}, during("wait", ref.Name, err)
	}
	run, err := (&watching{host: h, call: c}).watch(ctx)
	return run, during("wait", ref.Name, err)
}

// LogOptions say which part of a log to read.
type LogOptions struct {
	// Follow goes on until the run has ended.
	Follow bool
	// Tail, if set, starts that many lines from the end.
	Tail *int
}

// Logs copies to out the log of the job's running run, or else its latest. After
// a lost connection it goes on from the same byte. It returns the run as
// [Host.Wait] does.
func (h *Host) Logs(ctx context.Context, ref Ref, out io.Writer, o LogOptions) (Run, error) {
	c, err := ref.call(protocol.Logs)
	if err != nil {
		return Run{}, during("logs", ref.Name, err)
	}
	if c.Follow = o.Follow; o.Tail != nil {
		c.Tail = max(*o.Tail, 0)
	}
	run, err := (&watching{host: h, call: c, out: out}).watch(ctx)
	return run, during("logs", ref.Name, err)
}

// watching is one Wait or Logs, across its connections. Its call is kept ready
// to go on where the last one broke off.
type watching struct {
	host   *Host
	call   protocol.Call
	out    io.Writer
	outErr error
	run    Run
	// heard is set when the present connection has shown that it works.
	heard bool
	// outOfTouch is set from the loss of a connection until the run is seen again.
	outOfTouch bool
}

// watch passes off nothing old as current.
func (w *watching) watch(ctx context.Context) (Run, error) {
	err := w.pursue(ctx)
	if err != nil {
		w.run.HeartbeatAge = nil
		if w.outOfTouch {
			w.run.Name, w.run.ID = w.call.Name, w.call.Run
			w.run.loseTouch()
		}
	}
	return w.run, err
}

func (w *watching) pursue(ctx context.Context) error {
	h := w.host
	// The job itself may have cut its launch's connection, by restarting sshd.
	if !h.answered {
		if err := h.connect(ctx, time.Now().Add(h.WaitForHost)); err != nil {
			return err
		}
	}
	var deadline time.Time
	pause := newPause()
	for {
		w.heard = false
		x, err := h.call(ctx, w.call, nil, w.newExchange)
		lost := isLost(err) || isAway(err) && (h.answered || !deadline.IsZero())
		w.outOfTouch = w.outOfTouch || lost
		switch {
		case w.outErr != nil:
			return w.outErr
		case err == nil:
			return w.checkEnd()
		case !lost:
			return err
		case w.heard || deadline.IsZero():
			deadline = time.Now().Add(h.reconnectFor())
			pause.Reset()
			h.warn(err.Error() + "; reconnecting")
		case time.Now().After(deadline), errors.Is(err, errSilent) && !x.hello:
			return err
		}
		_ = h.Close() // It has failed already.
		if err := sleep(ctx, pause.NextBackOff()); err != nil {
			return err
		}
		if err := h.connect(ctx, deadline); err != nil {
			return fmt.Errorf("the connection was lost, and the job may still be running: %w", err)
		}
	}
}

// checkEnd holds a finished reply to what it must have said.
func (w *watching) checkEnd() error {
	switch {
	case w.run.State == "":
		return errNoRun
	case !w.run.State.Ended() && (w.call.Verb == protocol.Wait || w.call.Follow):
		return fmt.Errorf("%w: it ends before the run does", protocol.ErrGarbled)
	}
	return nil
}

func (w *watching) newExchange() *exchange {
	x := &exchange{patience: replyTimeout}
	x.onRun = func(f *protocol.Facts) {
		w.run, w.outOfTouch = newRun(f), false
		if runPattern.MatchString(f.ID) {
			w.call.Run = f.ID
		}
		w.host.tell(w.run)
		x.allow(replyTimeout)
	}
	x.onLine = func(kind, _ string) {
		switch kind {
		case "tick":
			w.heard = true
			x.allow(replyTimeout)
		case "truncated":
			w.call.Offset = 0
			w.host.warn("the log was truncated on the host; going on from its start")
		}
	}
	if w.out != nil {
		x.onLog = func(offset int64, data []byte) error {
			// A slow reader is not a silent host.
			x.watchdog.Stop()
			defer x.allow(replyTimeout)
			return w.write(offset, data)
		}
	}
	return x
}

// write passes on the part of a piece that is new.
func (w *watching) write(offset int64, data []byte) error {
	c := &w.call
	if c.Tail >= 0 {
		c.Tail, c.Offset = -1, offset
	}
	if offset > c.Offset {
		return fmt.Errorf("%w: bytes %d to %d of the log are missing", protocol.ErrGarbled, c.Offset, offset)
	}
	if data = data[min(c.Offset-offset, int64(len(data))):]; len(data) == 0 {
		return nil
	}
	w.heard = true
	c.Offset += int64(len(data))
	_, w.outErr = w.out.Write(data)
	return w.outErr
}
