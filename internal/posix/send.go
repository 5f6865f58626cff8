package posix

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/castoff-cli/castoff/internal/protocol"
	"github.com/castoff-cli/castoff/transport"
)

// Send runs a call on a Unix host as one command, with program and request on
// its standard input. Files that did not fit follow when more says so.
func Send(ctx context.Context, conn transport.Conn, c *protocol.Call, more <-chan struct{}, stdout, stderr io.Writer) (int, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	in := &input{ctx: ctx, call: c, more: more}
	var files string
	if c.Job != nil {
		files, in.files = manifest(c.Job, inlineBytes, quote)
	}
	// Within braces, a request that is cut short is a syntax error and does nothing.
	in.request = []string{
		"{\n", program(c, false),
		"castoff_request=" + quote(request(c)) +
			"\ncastoff_password=" + quote(c.SudoPassword) +
			fmt.Sprintf("\ncastoff_upload=%d\ncastoff_terminal=%s\n", in.fileBytes(), oneIf(c.Terminal)),
		files, "eval \"$castoff_program\"\nmain\nexit\n}\n",
	}

	// The line means the same to sh, zsh, fish and tcsh as login shells.
	run := "exec sh -s"
	if c.Terminal {
		// On a terminal sh would turn interactive.
		run = fmt.Sprintf("{ head -c %d|sh -s;exit;}", len(strings.Join(in.request, "")))
	}
	line := `sh -c 'while read -r castoff_line;do [ "$castoff_line" = ` + c.Mark + ` ]&&` + run + `;done'`
	// A start-up file may swallow some input. If that takes the mark, nothing
	// runs, where sh would have started reading in the middle of a quotation.
	in.request[0] = "\n\n\n" + c.Mark + "\n" + in.request[0]
	return conn.Exec(ctx, transport.Command{Line: line, Stdin: in, Stdout: stdout, Stderr: stderr, Terminal: c.Terminal})
}

// input reads out the request, and then the files. It shares their bytes with
// the other hosts of a fleet.
type input struct {
	ctx     context.Context
	call    *protocol.Call
	request []string
	// more says when the host is ready for the files. Before that, sh could read
	// ahead and lose them.
	more  <-chan struct{}
	files [][]byte
}

func (in *input) fileBytes() (n int) {
	for _, data := range in.files {
		n += len(data)
	}
	return n
}

func (in *input) Read(p []byte) (n int, err error) {
	if len(in.request) == 0 && len(in.files) == 0 {
		return 0, io.EOF
	}
	if len(in.request) > 0 {
		n, in.request = drain(p, in.request)
	} else {
		if in.more != nil {
			select {
			case <-in.more:
				in.more = nil
			case <-in.ctx.Done():
				return 0, in.ctx.Err()
			}
		}
		n, in.files = drain(p, in.files)
	}
	// The host can start nothing until it has the last byte.
	if len(in.request) == 0 && len(in.files) == 0 && !in.call.Commit() {
		return 0, transport.ErrNotSent
	}
	in.call.Progress()
	return n, nil
}

func drain[T string | []byte](p []byte, pieces []T) (n int, rest []T) {
	for len(pieces) > 0 && n < len(p) {
		copied := copy(p[n:], pieces[0])
		n += copied
		if pieces[0] = pieces[0][copied:]; len(pieces[0]) == 0 {
			pieces = pieces[1:]
		}
	}
	return n, pieces
}
