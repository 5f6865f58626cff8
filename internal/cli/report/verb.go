// Package report presents a command's results: as lines, a table or JSON, and
// as an exit code. It knows no flag, and no verb by its name.
package report

import (
	"errors"

	"github.com/castoff-cli/castoff/fleet"
	"github.com/castoff-cli/castoff/internal/work"
	"github.com/castoff-cli/castoff/launcher"
)

// A Verb says what its results mean. With the zero value they are runs to be
// listed, and nothing has changed on the host.
type Verb struct {
	Shows Form
	// Changes says that an interrupt may leave hosts changed, which is told even
	// when the reader of the output has left.
	Changes bool
	// Launches says that the first sight of a run is news.
	Launches bool
	// Waits says that castoff wait goes on where an interrupt left off.
	Waits bool
	// Compares says that it is an error if the hosts' runs are of different requests.
	Compares bool
	// ByState names each run by its own state, whatever became of the host.
	ByState bool
	// Done and Undone label a success and an error, in place of the run's state and "unknown".
	Done, Undone string
	// Empty labels a host that had nothing to list, stop or remove.
	Empty string
	// History adds to a table when each run started, by whom, and its command.
	History bool
	// Watches says that a table's hosts are looked at again and again, through OnLook.
	Watches bool
	// Previews says that each host has a line of its own, with its place in Batches.
	Previews bool
	Batches  []int
	// CutShort follows "interrupted", in place of what became of the job.
	CutShort string
	// Client names this build of castoff, above a table of probes.
	Client string
	// Remark, if set, may add a message to a run that came with no error.
	Remark func(launcher.Run) string
}

// A Form is what a verb puts on standard output, without --json.
type Form int

// The forms.
const (
	Lines Form = iota // a line for each run, or for each kind of result
	Table             // one table of all hosts' runs
	Data              // what the verb's task writes, and nothing else
)

// Style is how much the user wants to see, and in which format.
type Style struct{ JSON, Quiet, Verbose bool }

// A Command is one use of a verb.
type Command struct {
	Verb
	Style
	Hosts []fleet.Member
	// Job, RunID and Ready are as the user gave them, and may be empty.
	Job, RunID, Ready string
	// Request gives the id of the request that was launched or asked for, if any. That can be slow at first.
	Request func() string
	// Follow says that logs are shown until their runs end.
	Follow bool
	// Once says that the launch has --once.
	Once bool
	// Reach spells the flags that lead to the selected hosts, or with a name to that one, for suggested commands.
	Reach func(name string) []string
}

// Exit codes. Where several apply, the highest counts.
const (
	ExitFailed      = 1
	ExitTimeout     = 124
	ExitUnable      = 125
	ExitInterrupted = 130
)

// exitCode is what one host's result calls for. alone says that it is the only host.
func exitCode(r work.Result, alone bool) int {
	switch {
	case errors.Is(r.Err, work.ErrInterrupted):
		return ExitInterrupted
	case errors.Is(r.Err, work.ErrTimeout), errors.Is(r.Err, launcher.ErrNotReady):
		return ExitTimeout
	case errors.Is(r.Err, work.ErrHalted):
		return ExitFailed // unless the failure that halted the rest calls for more
	case r.Err != nil:
		return ExitUnable
	case !r.JobFailed:
		return 0
	}
	if run := r.Runs[0]; alone && run.State == launcher.Failed && run.ExitCode != nil {
		if code := *run.ExitCode; code > 0 && code <= 255 {
			return int(code)
		}
	}
	return ExitFailed
}
