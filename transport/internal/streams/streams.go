// Package streams guards a command's streams for the length of one Exec.
package streams

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"
)

// lastWrite is how long Close waits for a Write that is under way. One that
// takes longer is blocked, as behind a pager, and must not hold up Ctrl-C.
const lastWrite = 250 * time.Millisecond

// A Guard copies a command's streams, and cancels the command when the
// caller's end of one fails.
type Guard struct {
	fail   context.CancelCauseFunc
	turn   chan struct{} // held during a Write: stdout and stderr may be one writer
	closed chan struct{}
}

// NewGuard returns a Guard that reports failures to fail.
func NewGuard(fail context.CancelCauseFunc) *Guard {
	return &Guard{fail: fail, turn: make(chan struct{}, 1), closed: make(chan struct{})}
}

// Input copies src, which may be nil, to the command. It reports false when
// src failed: the command must then not see an end of input, or it would take
// a part for the whole. A command that stops reading is no failure.
func (g *Guard) Input(command io.Writer, src io.Reader) bool {
	if src == nil {
		return true
	}
	buf := make([]byte, 32<<10)
	for !g.isClosed() {
		n, err := src.Read(buf)
		if n > 0 {
			if _, err := command.Write(buf[:n]); err != nil {
				break
			}
		}
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			g.fail(fmt.Errorf("read the command's input: %w", err))
			return false
		}
	}
	return true
}

// Output copies what the command prints to dst, which may be nil.
func (g *Guard) Output(dst io.Writer, command io.Reader) {
	// Most commands print little, and thousands may be open at once.
	buf := make([]byte, 1<<10)
	for {
		n, err := command.Read(buf)
		if n > 0 && dst != nil && !g.write(dst, buf[:n]) || err != nil {
			return
		}
		if n == len(buf) && n < 32<<10 {
			buf = make([]byte, 32<<10)
		}
	}
}

func (g *Guard) write(dst io.Writer, p []byte) bool {
	select {
	case g.turn <- struct{}{}:
	case <-g.closed:
		return false
	}
	defer func() { <-g.turn }()
	if g.isClosed() {
		return false
	}
	n, err := dst.Write(p)
	if err == nil && n < len(p) {
		err = io.ErrShortWrite
	}
	if err != nil {
		g.fail(fmt.Errorf("write the command's output: %w", err))
	}
	return err == nil
}

func (g *Guard) isClosed() bool {
	select {
	case <-g.closed:
		return true
	default:
		return false
	}
}

// Close makes sure that no further Write begins.
func (g *Guard) Close() {
	close(g.closed)
	select {
	case g.turn <- struct{}{}:
	case <-time.After(lastWrite):
	}
}
