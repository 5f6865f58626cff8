package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"
)

// A screen owns standard output and standard error. It keeps writes whole, and
// keeps a progress line below them.
type screen struct {
	mu       sync.Mutex
	out, err *stream
	// fail is told when standard output is lost.
	fail context.CancelCauseFunc
	// live says that a progress line can be redrawn on standard error.
	live  bool
	shown bool
}

func newScreen(ctx context.Context, fail context.CancelCauseFunc) *screen {
	s := &screen{out: newStream(ctx, os.Stdout), err: newStream(ctx, os.Stderr), fail: fail}
	// A program at the end of a pipe may write to the same terminal, over the line.
	if s.live = s.err.escapes; s.live && !s.out.terminal {
		info, err := os.Stdout.Stat()
		s.live = err == nil && info.Mode()&(os.ModeNamedPipe|os.ModeSocket) == 0
	}
	return s
}

// Write writes to standard output. If that fails, the command is interrupted.
func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.out.terminal {
		s.erase()
	}
	if err := s.out.write(p); err != nil {
		s.fail(&outputError{err})
		return 0, context.Canceled
	}
	return len(p), nil
}

// print writes results. Write has dealt with any error.
func (s *screen) print(text string) {
	if text != "" {
		_, _ = io.WriteString(s, text)
	}
}

// say writes messages. There is nowhere to report that this failed.
func (s *screen) say(text string) {
	if text == "" {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.erase()
	_ = s.err.write([]byte(text))
}

// progress replaces the progress line. An empty one removes it.
func (s *screen) progress(line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if line == "" {
		s.erase()
		return
	}
	s.shown = true
	_ = s.err.write([]byte("\r" + line + "\x1b[K"))
}

func (s *screen) erase() {
	if s.shown {
		s.shown = false
		_ = s.err.write([]byte("\r\x1b[K"))
	}
}

// alone runs f with nothing else written meanwhile.
func (s *screen) alone(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.erase()
	f()
}

func (s *screen) width() int {
	if width, _, err := term.GetSize(int(os.Stderr.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}

// An outputError means that results can no longer be written.
type outputError struct{ cause error }

func (e *outputError) Error() string    { return "the output is incomplete: " + e.cause.Error() }
func (e *outputError) closedPipe() bool { return isClosedPipe(e.cause) }

const (
	// stuckAfter is how long a reader may take nothing once the user has interrupted.
	stuckAfter = 400 * time.Millisecond
	maxWrite   = 64 << 10
)

var errStuck = errors.New("its reader takes no more")

// A stream is a standard stream whose reader cannot hold up an interrupt.
type stream struct {
	w                         io.Writer
	terminal, escapes, colour bool
	interrupted               <-chan struct{}
	buffer                    []byte
	done                      chan error
	broken                    error
}

func newStream(ctx context.Context, f *os.File) *stream {
	s := &stream{w: f, interrupted: ctx.Done(), done: make(chan error, 1), terminal: isTerminal(f)}
	s.escapes = s.terminal && os.Getenv("TERM") != "dumb" && enableEscapes(f)
	s.colour = s.escapes && os.Getenv("NO_COLOR") == ""
	return s
}

func (s *stream) write(p []byte) error {
	for len(p) > 0 && s.broken == nil {
		// The write may outlive this call, so it gets a copy.
		s.buffer = append(s.buffer[:0], p[:min(len(p), maxWrite)]...)
		p = p[len(s.buffer):]
		go func() {
			_, err := s.w.Write(s.buffer)
			s.done <- err
		}()
		select {
		case s.broken = <-s.done:
		case <-s.interrupted:
			select {
			case s.broken = <-s.done:
			case <-time.After(stuckAfter):
				s.broken = errStuck
			}
		}
	}
	return s.broken
}

// A tone is a colour with a meaning.
type tone string

const (
	good     tone = "32"
	doubtful tone = "33"
	bad      tone = "31"
)

func (s *stream) paint(t tone, text string) string {
	if !s.colour {
		return text
	}
	return "\x1b[" + string(t) + "m" + text + "\x1b[0m"
}
