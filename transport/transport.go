// Package transport defines how castoff runs one command on a host. It knows
// nothing of jobs. The subpackages ssh, winrm and local implement it.
package transport

import (
	"context"
	"errors"
	"io"
)

// OS is a host's family of operating systems. The zero value means not known.
type OS string

// The families that castoff has a host program for.
const (
	Unix    OS = "unix"
	Windows OS = "windows"
)

// A Dialer connects to one host. It may be used again, and from several
// goroutines at once.
type Dialer interface {
	// Dial connects and logs in. ctx bounds the dial only, not the life of the
	// connection. A failure other than cancellation is a *DialError.
	Dial(ctx context.Context) (Conn, error)
}

// A Conn is a logged-in connection to a host. It runs one command at a time.
type Conn interface {
	// Exec runs c in a session of its own, which has ended when Exec returns.
	// It reports an error only when the exit code, or part of the output, did
	// not arrive. The command may still have run, unless the error wraps
	// [ErrNotSent].
	//
	// Cancelling ctx, or an error from c.Stdout or c.Stderr, makes Exec return
	// promptly. The connection may then be unusable. Exec begins no Write to
	// c.Stdout or c.Stderr after it returns. Once cancelled it does not wait
	// long for a blocked Write, and it never waits for a blocked Read of c.Stdin.
	Exec(ctx context.Context, c Command) (code int, err error)

	// OS is what the connection reveals of the host without running anything.
	OS() OS

	// Close releases the connection and every local process that served it.
	Close() error
}

// An Uploader is a Conn that can write files without running a command.
type Uploader interface {
	// Upload writes r to a new file called name in the login's home folder,
	// and returns the file's absolute path as the host's programs spell it.
	// It removes a partial file if the connection still allows that.
	Upload(ctx context.Context, name string, r io.Reader) (path string, err error)
}

// A Command is one command line and its streams.
type Command struct {
	// Line is read by the host's own shell: the login shell over SSH, and
	// cmd.exe over WinRM. In place it is sh or cmd.exe.
	Line string

	// Stdin is sent to its end, then closed. Nil is empty. It flows while
	// output is read.
	Stdin io.Reader

	// Stdout and Stderr receive the output. Nil discards it.
	Stdout, Stderr io.Writer

	// Terminal asks for a terminal in raw mode, without echo. Stderr then
	// arrives on Stdout, and the command sees no end of input. A transport
	// with no terminal to give ignores it.
	Terminal bool

	// NoTerminal keeps the command from the terminal of this process, which
	// one that runs in place would otherwise share.
	NoTerminal bool
}

// ErrNotSent marks an Exec error after which the command certainly did not run.
var ErrNotSent = errors.New("the command was not sent")

// ErrLost marks an Exec error for a connection that broke.
var ErrLost = errors.New("connection lost")

// ErrStale marks an Exec or Upload error for a connection that Dial found
// already open, and that took no session. The next Dial makes a new one. The
// command got none of its input, but without [ErrNotSent] it may yet start.
var ErrStale = errors.New("the shared connection is unusable")

// A DialError says at which step a connection failed, and what may cure it.
type DialError struct {
	// Step names the phase, such as "connect", "handshake", "host key" or "login".
	Step string
	// Err is the cause.
	Err error
	// Hint suggests a cure. It may be empty.
	Hint string
	// Permanent is set where waiting cannot help, as with a changed host key.
	// A rejected login is not permanent: a booting host may lack its keys.
	Permanent bool
}

func (e *DialError) Error() string { return e.Step + ": " + e.Err.Error() }

// Unwrap returns the cause.
func (e *DialError) Unwrap() error { return e.Err }

// A FieldError says which setting is at fault, so that a program can point at
// its own name for it. The text is for people, and may name the command line's flag.
type FieldError struct {
	// Field is the name of a field, such as "Slots", in a struct that the caller
	// filled in. Where fields are at odds, it is the one to change or to leave out.
	Field string
	// Err is the cause.
	Err error
}

func (e *FieldError) Error() string { return e.Err.Error() }

// Unwrap returns the cause.
func (e *FieldError) Unwrap() error { return e.Err }
