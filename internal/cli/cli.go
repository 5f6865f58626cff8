// Package cli is castoff's command line: it turns flags into a task for a
// fleet, and results into output and an exit code.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/castoff-cli/castoff/internal/fleet"
	"github.com/castoff-cli/castoff/launcher"
)

// Exit codes. Where several apply, the highest counts.
const (
	exitFailed      = 1
	exitTimeout     = 124
	exitUnable      = 125
	exitInterrupted = 130
)

// An app is one use of the command line.
type app struct {
	options
	version string
	screen  *screen
	prompts *prompter
	// stdinUser names the argument that has claimed standard input.
	stdinUser string
	code      int
}

// Main runs the command line on this process's streams and signals, and
// returns the exit code.
func Main(version string, args []string) int {
	ctx, interrupt := context.WithCancelCause(context.Background())
	defer interrupt(nil)
	a := &app{version: version, screen: newScreen(ctx, interrupt)}
	a.prompts = &prompter{screen: a.screen, interrupt: interrupt}
	defer onSignals(func() { interrupt(context.Canceled) }, func() {
		a.prompts.restore()
		os.Exit(exitInterrupted)
	})()

	root := a.commands()
	root.SetArgs(args)
	root.SetOut(a.screen)
	err := root.ExecuteContext(ctx)

	cause := context.Cause(ctx)
	if lost, ok := errors.AsType[*outputError](cause); ok {
		if lost.closedPipe() {
			return a.code
		}
		a.complain(lost)
		return exitUnable
	}
	switch {
	case cause != nil:
		if errors.Is(a.screen.out.broken, errStuck) {
			a.complain(&outputError{errStuck})
		}
		return exitInterrupted
	case err != nil:
		a.complain(err)
		return exitUnable
	}
	return a.code
}

// exitCode is what one host's result calls for. alone says that it is the only host.
func exitCode(r fleet.Result, alone bool) int {
	switch {
	case errors.Is(r.Err, fleet.ErrInterrupted):
		return exitInterrupted
	case errors.Is(r.Err, fleet.ErrTimeout), errors.Is(r.Err, launcher.ErrNotReady):
		return exitTimeout
	case r.Err != nil:
		return exitUnable
	case !r.JobFailed:
		return 0
	}
	if run := r.Runs[0]; alone && run.State == launcher.Failed && run.ExitCode != nil {
		if code := *run.ExitCode; code > 0 && code <= 255 {
			return int(code)
		}
	}
	return exitFailed
}

// complain prints an error that belongs to no host.
func (a *app) complain(err error) {
	a.screen.say(prefixLines("castoff: ", err.Error()) + hintLine(hintOf(err)))
}

func (a *app) warn(text string) {
	if !a.quiet {
		a.screen.say(prefixLines("castoff: warning: ", text))
	}
}

// A hinted error comes with its cure.
type hinted struct {
	error
	hint string
}

func (h *hinted) Hint() string  { return h.hint }
func (h *hinted) Unwrap() error { return h.error }

func withHint(hint, format string, args ...any) error {
	return &hinted{fmt.Errorf(format, args...), hint}
}

func hintOf(err error) string {
	var h interface{ Hint() string }
	if errors.As(err, &h) && h.Hint() != "" {
		return h.Hint()
	}
	return launcher.Hint(err)
}

// interruptibly gives up on work that reads files when ctx ends. Any file may
// be a terminal or a pipe, and such a read cannot be cancelled.
func interruptibly[T any](ctx context.Context, work func() (T, error)) (T, error) {
	type answer struct {
		value T
		err   error
	}
	done := make(chan answer, 1)
	go func() {
		value, err := work()
		done <- answer{value, err}
	}()
	select {
	case got := <-done:
		return got.value, got.err
	case <-ctx.Done():
		var none T
		return none, ctx.Err()
	}
}

// claimStdin keeps two arguments from sharing standard input.
func (a *app) claimStdin(user string) error {
	if a.stdinUser != "" {
		return withHint("put one of them in a file", "%s and %s cannot both come from standard input", a.stdinUser, user)
	}
	a.stdinUser = user
	return nil
}
