package screen

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// CanAsk reports whether somebody is there to answer. A controlling terminal
// is not enough: a provisioner's commands have one that nobody looks at.
func (s *Screen) CanAsk() bool {
	if !s.Err.Terminal && !isTerminal(os.Stdin) {
		return false
	}
	f, err := os.Open(terminalIn)
	return err == nil && f.Close() == nil
}

// Ask asks for a secret, one question at a time, with nothing else written meanwhile.
func (s *Screen) Ask(ctx context.Context, question string) (string, error) {
	return s.ask(ctx, func(t *term.Terminal) (string, error) { return t.ReadPassword(Escape(question)) })
}

// Confirm is [Screen.Ask] for an answer that may be seen. The question can have several lines.
func (s *Screen) Confirm(ctx context.Context, question string) (string, error) {
	return s.ask(ctx, func(t *term.Terminal) (string, error) {
		lines := strings.Split(question, "\n")
		for _, line := range lines[:len(lines)-1] {
			_, _ = fmt.Fprintln(t, Escape(line))
		}
		t.SetPrompt(Escape(lines[len(lines)-1]))
		return t.ReadLine()
	})
}

func (s *Screen) ask(ctx context.Context, read func(*term.Terminal) (string, error)) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	s.erase()
	in, err := os.OpenFile(terminalIn, os.O_RDWR, 0)
	if err != nil {
		return "", fmt.Errorf("open the terminal: %w", err)
	}
	// Closing can wait for the read that an interrupt abandons.
	defer func() { go func() { _ = in.Close() }() }()
	out, err := os.OpenFile(terminalOut, os.O_WRONLY, 0)
	if err != nil {
		return "", fmt.Errorf("open the terminal: %w", err)
	}
	defer func() { _ = out.Close() }()

	// The mode is changed here and not by the reading goroutine, which could
	// otherwise turn echo off after an interrupt has turned it back on.
	fd := int(in.Fd())
	state, err := term.MakeRaw(fd)
	if err != nil {
		return "", fmt.Errorf("turn off the terminal's echo: %w", err)
	}
	undo := func() { _ = term.Restore(fd, state) }
	s.undo.Store(&undo)
	defer s.Restore()

	answer, err := Interruptibly(ctx, func() (string, error) {
		return read(term.NewTerminal(struct {
			io.Reader
			io.Writer
		}{in, out}, ""))
	})
	if err != nil {
		_, _ = out.WriteString("\r\n")
	}
	if errors.Is(err, io.EOF) { // In raw mode Ctrl-C is a key, which ends the input.
		s.interrupt(context.Canceled)
		return "", context.Canceled
	}
	return answer, err
}

// Restore gives the terminal its echo back, if a question is open.
func (s *Screen) Restore() {
	if undo := s.undo.Swap(nil); undo != nil {
		(*undo)()
	}
}

// Interruptibly gives up on work that reads files when ctx ends. Any file may
// be a terminal or a pipe, and such a read cannot be cancelled.
func Interruptibly[T any](ctx context.Context, work func() (T, error)) (none T, _ error) {
	var value T
	var err error
	done := make(chan struct{})
	go func() { value, err = work(); close(done) }()
	select {
	case <-done:
		return value, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
