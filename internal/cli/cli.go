// Package cli is castoff's command line: it reads a command, and turns it into a
// task for a fleet. Package report presents the results.
package cli

import (
	"bytes"
	"context"
	"errors"
	"os"

	"github.com/castoff-cli/castoff/fleet"
	"github.com/castoff-cli/castoff/internal/cli/report"
	"github.com/castoff-cli/castoff/internal/cli/screen"
	"github.com/castoff-cli/castoff/internal/fault"
)

// An app is one use of the command line.
type app struct {
	options
	version  string
	screen   *screen.Screen
	reporter *report.Reporter
	client   *fleet.Client
	// stdinUser names the argument that has claimed standard input.
	stdinUser string
	// hostsFromStdin keeps an inventory that cannot be read twice.
	hostsFromStdin bytes.Buffer
	// valuesFromFile says that an --env-file gave values, and not only names.
	valuesFromFile bool
	// fromJobFile has the keys that were taken from the file of --job.
	fromJobFile map[string]bool
	// envFromJobFile counts the entries at the start of env that are that file's.
	envFromJobFile int
	// secretsUnread says that the plan is wanted only for its request id.
	secretsUnread bool
	code          int
}

// Main runs the command line on this process's streams and signals, and
// returns the exit code.
func Main(version string, args []string) int {
	ctx, interrupt := context.WithCancelCause(context.Background())
	defer interrupt(nil)
	a := &app{version: version, screen: screen.New(ctx, interrupt, os.Stdout, os.Stderr)}
	defer onSignals(func() { interrupt(context.Canceled) }, func() {
		a.screen.Abandon()
		os.Exit(report.ExitInterrupted)
	})()

	root := a.commands()
	root.SetArgs(args)
	root.SetOut(a.screen)
	err := root.ExecuteContext(ctx)

	switch {
	case a.screen.ReaderLeft():
		return a.code
	case a.screen.Lost() != nil:
		err = a.screen.Lost()
	case ctx.Err() != nil:
		if stuck := a.screen.Stuck(); stuck != nil {
			report.Complain(a.screen, stuck)
		}
		return report.ExitInterrupted
	case err == nil:
		return a.code
	}
	report.Complain(a.screen, err)
	if errors.Is(err, fleet.ErrNothingToRetry) {
		return 0
	}
	return report.ExitUnable
}

// warn is heard even with -q.
func (a *app) warn(text string) { a.screen.Say(screen.PrefixLines("castoff: warning: ", text)) }

// claimStdin keeps two arguments from sharing standard input.
func (a *app) claimStdin(user string) error {
	if a.stdinUser != "" {
		return fault.Hintf("put one of them in a file", "%s and %s cannot both come from standard input", a.stdinUser, user)
	}
	a.stdinUser = user
	return nil
}
