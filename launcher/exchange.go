package launcher

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/castoff-cli/castoff/internal/protocol"
	"github.com/castoff-cli/castoff/transport"
)

// Bounds on what one reply can make the client hold or print.
const (
	maxReplyBytes = 16 << 20
	maxMessages   = 20
	maxMessage    = 2000
	maxBusy       = 24 * time.Hour
)

// afterReply is how long a Unix session may stay open once the reply is whole.
// A daemon that the login's start-up files left would hold it open for ever.
const afterReply = 2 * time.Second

var errSilent = errors.New("the host did not answer in time")

// An exchange is one attempt at a call: what to do with the reply, and what it
// has said so far. Handlers may run on the transport's goroutine.
type exchange struct {
	// patience is how long the host may take. Progress in sending starts it afresh.
	patience time.Duration
	// linger is how long a cancelled call that the host may be acting on is
	// given to report.
	linger time.Duration
	// onRun takes each block. Without it, blocks collect in runs.
	onRun func(*protocol.Facts)
	// onLine takes every other line, after the exchange has.
	onLine func(kind, text string)
	onLog  func(offset int64, data []byte) error

	hello, done bool
	// code is the kind of error that the host reported, and err its text.
	code string
	err  *failure
	runs []*protocol.Facts

	host     *Host
	watchdog *time.Timer
	more     chan struct{}
	block    *protocol.Facts
	hint     string
	held     int
	warnings int

	mu                   sync.Mutex
	committed, abandoned bool
}

// allow gives the host d from now.
func (x *exchange) allow(d time.Duration) { x.watchdog.Reset(d) }

// commit reports whether the request may still be completed, and notes that it was.
func (x *exchange) commit() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.committed = x.committed || !x.abandoned
	return x.committed
}

// abandon keeps an unfinished request from being completed. It reports whether
// it came too late.
func (x *exchange) abandon() (committed bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.abandoned = true
	return x.committed
}

// start returns the context for sending. It ends when the host has been silent
// too long, or with ctx; then only after the linger, if the host has the request.
func (x *exchange) start(ctx context.Context) (_ context.Context, finish func()) {
	sending, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	x.watchdog = time.AfterFunc(x.patience, func() { cancel(errSilent) })
	stop := context.AfterFunc(ctx, func() {
		if x.abandon() {
			_ = sleep(sending, x.linger) // Either way the wait is over.
		}
		cancel(ctx.Err())
	})
	return sending, func() {
		stop()
		x.watchdog.Stop()
		cancel(nil)
	}
}

func (x *exchange) line(kind, text string) error {
	if !x.hello && kind != "hello" {
		return fmt.Errorf("%w: no greeting", protocol.ErrGarbled)
	}
	if x.block != nil || kind == "run" {
		return x.blockLine(kind, text)
	}
	text = text[:min(len(text), maxMessage)]
	switch kind {
	case "hello":
		if !strings.HasPrefix(text, "1 ") {
			return fmt.Errorf("%w: protocol version %q", protocol.ErrGarbled, text)
		}
		x.hello = true
	case "done":
		x.done = true
	case "hint":
		x.hint = text
	case "error":
		x.code, text, _ = strings.Cut(text, " ")
		x.err = &failure{text: text, hint: x.hint, kind: errorKinds[x.code]}
	case "warn":
		if x.warnings++; x.warnings <= maxMessages {
			x.host.warn(text)
		}
	case "busy":
		if seconds, err := strconv.ParseUint(text, 10, 31); err == nil {
			x.allow(x.patience + min(time.Duration(seconds)*time.Second, maxBusy))
		}
	case "send":
		select {
		case x.more <- struct{}{}:
		default:
		}
	}
	if x.onLine != nil {
		x.onLine(kind, text)
	}
	if (x.done || x.err != nil) && x.host.OS != transport.Windows {
		x.allow(afterReply)
	}
	return nil
}

var errorKinds = map[string]error{"refused": ErrRefused, "no-job": ErrNoJob, "password": ErrRefused, "terminal": ErrRefused}

func (x *exchange) blockLine(kind, text string) error {
	// Each line is charged for the memory that holding it could take.
	if x.held += len(text) + 32; x.held > maxReplyBytes {
		return fmt.Errorf("%w: it never ends", protocol.ErrGarbled)
	}
	switch kind {
	case "run":
		x.block = protocol.NewFacts(text)
	case "end":
		if x.onRun != nil {
			x.held = 0
			x.onRun(x.block)
		} else {
			x.held += 512
			x.runs = append(x.runs, x.block)
		}
		x.block = nil
	default:
		x.block.Add(kind, text)
	}
	return nil
}

// A lostError is a call that ended with no word on how. Trying again may help.
type lostError struct{ error }

func (e lostError) Unwrap() error { return e.error }

func isLost(err error) bool {
	_, lost := errors.AsType[lostError](err)
	return lost
}
