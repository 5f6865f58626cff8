package ssh

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	gossh "golang.org/x/crypto/ssh"

	"github.com/castoff-cli/castoff/transport"
	"github.com/castoff-cli/castoff/transport/internal/streams"
)

// lastOutput is how long what arrived before a link broke may take to write.
const lastOutput = 250 * time.Millisecond

var errNoExitCode = errors.New("the host ended the session without an exit code")

// signals are the names that SSH reports, with the numbers that Unix systems share.
var signals = map[string]int{"HUP": 1, "INT": 2, "QUIT": 3, "ILL": 4, "ABRT": 6, "FPE": 8, "KILL": 9, "SEGV": 11, "PIPE": 13, "ALRM": 14, "TERM": 15}

// A session is one command on its channel.
type session struct {
	channel gossh.Channel
	// decided is set by whoever is first: the sender of the command, or an
	// Exec that gives up and can then say that the command was not sent.
	decided atomic.Bool

	closed   chan struct{} // after the fields below are set
	code     int
	exited   bool
	complete bool // the host closed the channel, so no output is missing
}

func (c *conn) Exec(ctx context.Context, command transport.Command) (int, error) {
	run, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	channel, requests, err := c.open(ctx, "session", nil)
	if err != nil {
		return 0, fmt.Errorf("%w: %w", transport.ErrNotSent, cmp.Or(ctx.Err(), err))
	}
	defer func() { go func() { _ = channel.Close() }() }() // a write to a stalled link blocks
	guard := streams.NewGuard(fail)
	defer guard.Close()

	s := &session{channel: channel, closed: make(chan struct{})}
	go s.awaitExit(requests, c.link)
	done := make(chan struct{})
	go func() {
		defer close(done)
		s.run(command, guard, fail)
	}()

	select {
	case <-done:
	case <-run.Done():
	case <-c.link.life.Done():
		s.finish(run, done)
	}
	select {
	case <-done:
		if run.Err() == nil && s.complete && s.exited {
			return s.code, nil
		}
	default:
	}
	switch {
	case run.Err() != nil:
		err = cmp.Or(ctx.Err(), context.Cause(run)) // the caller's own reason comes first
	case c.link.life.Err() != nil:
		err = c.ended()
	default:
		err = errNoExitCode
	}
	if s.decided.CompareAndSwap(false, true) {
		err = fmt.Errorf("%w: %w", transport.ErrNotSent, err)
	}
	return 0, err
}

// finish lets the output that arrived before the link's end be written: all of
// it if the session was complete.
func (s *session) finish(ctx context.Context, done <-chan struct{}) {
	limit, closed := time.After(lastOutput), s.closed
	for {
		select {
		case <-closed:
			if closed = nil; s.complete {
				limit = nil
			}
			continue
		case <-done:
		case <-ctx.Done():
		case <-limit:
		}
		return
	}
}

// run returns once the channel is closed and its output is written.
func (s *session) run(command transport.Command, guard *streams.Guard, fail context.CancelCauseFunc) {
	defer func() { <-s.closed }()
	terminal := false
	if command.Terminal {
		var err error
		if terminal, err = s.channel.SendRequest("pty-req", true, rawTerminal()); err != nil {
			return
		}
	}
	if !s.decided.CompareAndSwap(false, true) {
		return
	}
	var output sync.WaitGroup
	defer output.Wait()
	output.Go(func() { guard.Output(command.Stderr, s.channel.Stderr()) })
	accepted, err := s.channel.SendRequest("exec", true, gossh.Marshal(struct{ Line string }{command.Line}))
	if err == nil && !accepted {
		fail(fmt.Errorf("%w: the host refused to run a command", transport.ErrNotSent))
		return
	}
	go func() {
		if guard.Input(s.channel, command.Stdin) && !terminal {
			_ = s.channel.CloseWrite()
		}
	}()
	guard.Output(command.Stdout, s.channel)
}

func (s *session) awaitExit(requests <-chan *gossh.Request, l *link) {
	defer close(s.closed)
	for request := range requests {
		var signal struct {
			Name string
			Rest []byte `ssh:"rest"`
		}
		switch {
		case request.Type == "exit-status" && len(request.Payload) >= 4:
			s.code, s.exited = int(binary.BigEndian.Uint32(request.Payload)), true
		case request.Type == "exit-signal" && gossh.Unmarshal(request.Payload, &signal) == nil:
			s.code, s.exited = 128+signals[signal.Name], true
		}
		_ = request.Reply(false, nil)
	}
	// sshd sends the exit code ahead of the last output.
	s.complete = l.life.Err() == nil
}

// rawTerminal is a pty-req for a terminal that passes every byte unchanged.
func rawTerminal() []byte {
	var modes []byte
	for _, off := range []byte{
		gossh.PARMRK, gossh.ISTRIP, gossh.INLCR, gossh.IGNCR, gossh.ICRNL, gossh.IUCLC, gossh.IXON, gossh.IXANY, gossh.IXOFF,
		gossh.IMAXBEL, gossh.ISIG, gossh.ICANON, gossh.ECHO, gossh.ECHOE, gossh.ECHOK, gossh.ECHONL, gossh.IEXTEN,
		gossh.OPOST, gossh.ONLCR, gossh.PARENB,
	} {
		modes = append(modes, off, 0, 0, 0, 0)
	}
	return gossh.Marshal(struct {
		Name                         string
		Columns, Rows, Width, Height uint32
		Modes                        []byte
	}{Name: "dumb", Columns: 200, Rows: 50, Modes: append(modes, gossh.CS8, 0, 0, 0, 1, 0)})
}
