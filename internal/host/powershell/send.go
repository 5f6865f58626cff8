package powershell

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"

	"github.com/castoff-cli/castoff/internal/host/protocol"
	"github.com/castoff-cli/castoff/transport"
)

// uploadPrefix starts the name of an uploaded request. core/main.ps1 sweeps up old ones by it.
const uploadPrefix = ".castoff-request-"

var errSudo = errors.New("there is no --sudo on Windows; to run the payload as SYSTEM, use --system")

// Send runs the call on a Windows host. The reply goes to stdout, and what
// PowerShell complained of to stderr, as plain text.
func Send(ctx context.Context, conn transport.Conn, call *protocol.Call, stdout, stderr io.Writer) (code int, err error) {
	if call.Sudo {
		return 0, notSent{errSudo}
	}
	e := newEnvelope(call, false)
	var said stderrText
	command := transport.Command{Stdout: stdout, Stderr: &said}

	// PowerShell 5.1 can lose input that comes through the pipes of Windows'
	// sshd. That risk is taken only with no SFTP, or no room for the upload.
	if uploader, ok := conn.(transport.Uploader); ok {
		command.Line, err = upload(ctx, uploader, call, e)
		if err != nil && ctx.Err() != nil {
			return 0, notSent{err}
		}
	}
	if command.Line == "" {
		const prefix = ":"
		command.Line = receive(call.Mark, "", prefix, "")
		command.Stdin = withProgress(e.lines(prefix, 48<<10), call.Progress)
	}
	if !call.Commit() {
		return 0, transport.ErrNotSent
	}
	code, err = conn.Exec(ctx, command)
	_, _ = io.WriteString(stderr, said.String()) // It only explains a failure.
	return code, err
}

// upload returns the command line that reads the uploaded envelope. A launch or its preview
// may hold secrets, and the file stays if that command never runs. So it is
// encrypted, under a key that only the command line has.
func upload(ctx context.Context, uploader transport.Uploader, call *protocol.Call, e envelope) (string, error) {
	var key *[32]byte
	encodedKey := ""
	if call.Verb == protocol.Launch || call.Verb == protocol.Preview {
		key = new([32]byte)
		_, _ = rand.Read(key[:]) // It never fails.
		encodedKey = base64.StdEncoding.EncodeToString(key[:])
	}
	path, err := uploader.Upload(ctx, uploadPrefix+protocol.NewID(), withProgress(e.reader(key), call.Progress))
	if err != nil {
		return "", fmt.Errorf("upload the request: %w", err)
	}
	return receive(call.Mark, path, "", encodedKey), nil
}

func withProgress(r io.Reader, progress func()) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		progress()
		return r.Read(p)
	})
}

// notSent adds [transport.ErrNotSent] to an error, but not to its text.
type notSent struct{ error }

func (e notSent) Unwrap() []error { return []error{e.error, transport.ErrNotSent} }
