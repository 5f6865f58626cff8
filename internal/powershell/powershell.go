// Package powershell sends calls to the Windows host program.
package powershell

import (
	"context"
	"errors"
	"io"

	"github.com/castoff-cli/castoff/internal/protocol"
	"github.com/castoff-cli/castoff/transport"
)

var errUnfinished = errors.New("the Windows host program is not finished")

// Prepare fits a job to Windows.
func Prepare(job protocol.Job) (protocol.Job, []string, error) { return job, nil, nil }

// Send runs the call on a host.
func Send(_ context.Context, _ transport.Conn, _ *protocol.Call, _, _ io.Writer) (code int, err error) {
	return 0, errUnfinished
}

// Standalone returns a self-contained launcher.
func Standalone(_ *protocol.Call) ([]byte, error) { return nil, errUnfinished }
