package launcher

import (
	"errors"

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
)

// Hint returns a suggested cure for an error from this package, or "".
func Hint(err error) string {
	if f, ok := errors.AsType[*failure](err); ok && f.hint != "" {
		return f.hint
	}
	if d, ok := errors.AsType[*transport.DialError](err); ok {
		return d.Hint
	}
	return ""
}

// A failure is an error with a cure. kind classifies it without adding to its text.
type failure struct {
	text, hint string
	kind       error
}

func (f *failure) Error() string { return f.text }
func (f *failure) Unwrap() error { return f.kind }
