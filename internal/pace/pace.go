// Package pace has what a fleet and a launcher.Host agree on to share the client's connections.
package pace

import (
	"context"

	"github.com/castoff-cli/castoff/transport"
)

// A Pacer shares the client's connections among hosts. Its methods are called
// one at a time. Run is launcher.Run, which this package cannot import.
type Pacer[Run any] interface {
	// Begin is told of a Launch, Wait or Logs, and of the job and run that it is
	// about, as far as it knows them. The call ends with end.
	Begin(watch Watch, name, id string) (end func())
	// Admit is asked before a Logs, and before each look of a Wait. It may close the connection and wait.
	Admit(ctx context.Context) error
	// Dial stands in for d.Dial. It may wait first, or refuse.
	Dial(ctx context.Context, d transport.Dialer) (transport.Conn, error)
	// Pause is told that the host has no connection until the next Dial.
	Pause()
	// MayWait is asked before a wait on an open connection. If it says no, Wait
	// looks at the run as it is now, and asks Admit again.
	MayWait() bool
	// Saw is told what Host.OnRun is told.
	Saw(Run)
	// Known is the run to return from a Wait or Logs that sees nothing newer.
	Known() Run
}

// A Watch says whether a call keeps its connection for as long as a job runs.
type Watch int

// The kinds of watch.
const (
	NoWatch  Watch = iota
	WatchEnd       // a host that cannot keep its connection can be polled
	WatchLog       // a host that cannot keep its connection must wait for one
)

// Free returns the [Pacer] that holds nothing back.
func Free[Run any]() Pacer[Run] { return free[Run]{} }

type free[Run any] struct{}

func (free[Run]) Dial(ctx context.Context, d transport.Dialer) (transport.Conn, error) {
	return d.Dial(ctx)
}
func (free[Run]) Begin(Watch, string, string) func() { return func() {} }
func (free[Run]) Admit(context.Context) error        { return nil }
func (free[Run]) Pause()                             {}
func (free[Run]) MayWait() bool                      { return true }
func (free[Run]) Saw(Run)                            {}
func (free[Run]) Known() (none Run)                  { return none }
