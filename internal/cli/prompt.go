package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/term"
)

// A prompter asks the user for secrets, one question at a time.
type prompter struct {
	screen    *screen
	interrupt context.CancelCauseFunc

	mu      sync.Mutex
	answers map[string]string
	// undo puts the terminal back while a question is open.
	undo atomic.Pointer[func()]
}

// available reports whether somebody is there to answer. A controlling terminal
// is not enough: a provisioner's commands have one that nobody looks at.
func (p *prompter) available() bool {
	if !p.screen.err.terminal && !isTerminal(os.Stdin) {
		return false
	}
	f, err := os.Open(terminalIn)
	return err == nil && f.Close() == nil
}

// ask puts the question, even one that has been answered: that answer may have
// been a wrong passphrase, or a code that is now stale.
func (p *prompter) ask(ctx context.Context, question string) (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.put(ctx, question)
}

// askOnce returns the answer to question, from memory if it has been asked before.
func (p *prompter) askOnce(ctx context.Context, question string) (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if answer, ok := p.answers[question]; ok {
		return answer, nil
	}
	answer, err := p.put(ctx, question)
	if err != nil {
		return "", err
	}
	if p.answers == nil {
		p.answers = map[string]string{}
	}
	p.answers[question] = answer
	return answer, nil
}

func (p *prompter) put(ctx context.Context, question string) (answer string, err error) {
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	p.screen.alone(func() { answer, err = p.read(ctx, escape(question)) })
	return answer, err
}

func (p *prompter) read(ctx context.Context, question string) (string, error) {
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
	p.undo.Store(&undo)
	defer p.restore()

	answer, err := interruptibly(ctx, func() (string, error) {
		return term.NewTerminal(struct {
			io.Reader
			io.Writer
		}{in, out}, "").ReadPassword(question)
	})
	if err != nil {
		_, _ = out.WriteString("\r\n")
	}
	if errors.Is(err, io.EOF) { // In raw mode Ctrl-C is a key, which ends the input.
		p.interrupt(context.Canceled)
		return "", context.Canceled
	}
	return answer, err
}

func (p *prompter) restore() {
	if undo := p.undo.Swap(nil); undo != nil {
		(*undo)()
	}
}
