package launcher

import (
	"errors"

	"github.com/castoff-cli/castoff/internal/fault"
	"github.com/castoff-cli/castoff/transport"
)

// Kinds of error, for [errors.Is].
var (
	// ErrRefused means that the host was reached, and going on would be wrong.
	ErrRefused = errors.New("refused")
	// ErrNoJob means that the host has no such job or run.
	ErrNoJob = errors.New("no such job")
	// ErrNotReady means that Request.Ready was not met within the start
	// timeout. The job is left running.
	ErrNotReady = errors.New("not ready")
	// ErrJobFailed is in [Run.Err] of a run that failed, timed out, was stopped or was lost.
	ErrJobFailed = errors.New("the job did not succeed")
	// ErrNotEnded is in [Run.Err] of a run that has not been seen to end.
	ErrNotEnded = errors.New("has not been seen to end")
	// ErrOtherRequest means that a job's latest run is not of Ref.Request.
	ErrOtherRequest = errors.New("another request")
	// ErrPartial means that outputs or results may be incomplete, and Ref.Partial is not set.
	ErrPartial = errors.New("incomplete")
	// ErrNoOutput means that a run lacks an output that [Host.Outputs] was asked for.
	ErrNoOutput = errors.New("no such output")
)

// A FieldError names the field at fault in a [Request], [Host], [Ref] or
// [ScriptOptions], or in the settings of a fleet or a transport. Find it with [errors.As].
type FieldError = transport.FieldError

// Hint returns a suggested cure for an error from this package, or "".
func Hint(err error) string { return fault.Hint(err) }
