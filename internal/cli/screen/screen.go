// Package screen is the user's terminal, or the files and pipes in its place:
// writing to it safely, and asking for secrets.
package screen

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/term"
)

// A Screen owns standard output and standard error. It keeps writes whole, and
// keeps a progress line below them.
type Screen struct {
	Out, Err *Stream
	// Live says that a progress line can be redrawn on standard error.
	Live bool

	ctx       context.Context
	interrupt context.CancelCauseFunc
	mu        sync.Mutex
	// eraser removes the progress line or the board, while one is shown.
	eraser atomic.Pointer[string]
	// undo puts the terminal back while a question is open.
	undo atomic.Pointer[func()]
}

// New returns the screen of a command that runs under ctx. It calls interrupt
// when standard output is lost, or at Ctrl-C in a prompt.
func New(ctx context.Context, interrupt context.CancelCauseFunc, stdout, stderr io.Writer) *Screen {
	s := &Screen{Out: newStream(ctx, stdout), Err: newStream(ctx, stderr), ctx: ctx, interrupt: interrupt}
	// A program at the end of a pipe may write to the same terminal, over the line.
	if f, ok := stdout.(*os.File); ok && s.Err.escapes {
		info, err := f.Stat()
		s.Live = s.Out.Terminal || err == nil && info.Mode()&(os.ModeNamedPipe|os.ModeSocket) == 0
	}
	return s
}

// Write writes to standard output. If that fails, the command is interrupted.
func (s *Screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.Out.Terminal {
		s.erase()
	}
	if err := s.Out.write(p); err != nil {
		s.interrupt(fmt.Errorf("%w: %w", errIncomplete, err))
		return 0, context.Canceled
	}
	return len(p), nil
}

// Print writes results. Write has dealt with any error.
func (s *Screen) Print(text string) {
	if text != "" {
		_, _ = io.WriteString(s, text)
	}
}

// Say writes messages. There is nowhere to report that this failed.
func (s *Screen) Say(text string) {
	if text == "" {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.erase()
	_ = s.Err.write([]byte(text))
}

// Progress replaces the progress line. An empty one removes it, or the board.
func (s *Screen) Progress(line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if line == "" {
		s.erase()
		return
	}
	s.eraser.Store(new("\r\x1b[K"))
	_ = s.Err.write([]byte("\r" + line + "\x1b[K"))
}

// Board fills the terminal with text. It draws from the top of the alternate
// screen, with wrapping off, so that a resize leaves nothing of an earlier text.
func (s *Screen) Board(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	text = "\x1b[H" + strings.ReplaceAll(text, "\n", "\x1b[K\n") + "\x1b[J"
	if s.eraser.Swap(new("\x1b[?7h\x1b[?1049l")) == nil {
		text = "\x1b[?1049h\x1b[?7l" + text
	}
	_ = s.Err.write([]byte(text))
}

func (s *Screen) erase() {
	if eraser := s.eraser.Swap(nil); eraser != nil {
		_ = s.Err.write([]byte(*eraser))
	}
}

// Abandon puts the terminal back for an exit that waits for nothing, not even a terminal that is stuck.
func (s *Screen) Abandon() {
	s.Restore()
	if eraser := s.eraser.Swap(nil); eraser != nil {
		ctx, cancel := context.WithTimeout(context.Background(), stuckAfter)
		defer cancel()
		_, _ = Interruptibly(ctx, func() (int, error) { return io.WriteString(s.Err.w, *eraser) })
	}
}

// Size is that of the stream's terminal, in columns and rows.
func (s *Stream) Size() (width, height int) {
	if f, ok := s.w.(*os.File); ok {
		if width, height, err := term.GetSize(int(f.Fd())); err == nil && width > 0 && height > 0 {
			return width, height
		}
	}
	return 80, 24
}

var errIncomplete = errors.New("the output is incomplete")

// ReaderLeft reports whether a closed pipe has interrupted the command.
func (s *Screen) ReaderLeft() bool { return isClosedPipe(s.Lost()) }

// Lost returns the error by which standard output interrupted the command, if it did.
func (s *Screen) Lost() error {
	if cause := context.Cause(s.ctx); errors.Is(cause, errIncomplete) {
		return cause
	}
	return nil
}

// Stuck returns an error if output was dropped so as not to hold up an interrupt.
func (s *Screen) Stuck() error {
	if errors.Is(s.Out.broken, errStuck) {
		return fmt.Errorf("%w: %w", errIncomplete, errStuck)
	}
	return nil
}

const (
	// stuckAfter is how long a reader may take nothing once the user has interrupted.
	stuckAfter = 400 * time.Millisecond
	maxWrite   = 64 << 10
)

var errStuck = errors.New("its reader stopped reading")

// A Stream is a standard stream whose reader cannot hold up an interrupt.
type Stream struct {
	// Terminal says that a person is looking at it.
	Terminal bool

	w               io.Writer
	escapes, colour bool
	interrupted     <-chan struct{}
	buffer          []byte
	done            chan error
	broken          error
}

func newStream(ctx context.Context, w io.Writer) *Stream {
	f, ok := w.(*os.File)
	s := &Stream{w: w, interrupted: ctx.Done(), done: make(chan error, 1), Terminal: ok && isTerminal(f)}
	s.escapes = s.Terminal && os.Getenv("TERM") != "dumb" && enableEscapes(f)
	s.colour = s.escapes && os.Getenv("NO_COLOR") == ""
	return s
}

func (s *Stream) write(p []byte) error {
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

// A Tone is a colour with a meaning.
type Tone string

// The tones.
const (
	Good     Tone = "32"
	Doubtful Tone = "33"
	Bad      Tone = "31"
)

// Paint colours text, if the stream shows colours.
func (s *Stream) Paint(t Tone, text string) string {
	if !s.colour {
		return text
	}
	return "\x1b[" + string(t) + "m" + text + "\x1b[0m"
}
