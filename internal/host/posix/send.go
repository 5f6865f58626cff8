package posix

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/castoff-cli/castoff/internal/host/protocol"
	"github.com/castoff-cli/castoff/transport"
)

// Send runs a call on a Unix host as one command, with program and request on
// its standard input. Files that did not fit follow when more says so.
func Send(ctx context.Context, conn transport.Conn, c *protocol.Call, more <-chan struct{}, stdout, stderr io.Writer) (int, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	in := &input{ctx: ctx, call: c, more: more}
	var files string
	switch {
	case c.Verb != protocol.Launch:
	case c.As != "" && c.Terminal:
		files, _ = manifest(c.Job, 1<<30, quote) // Behind sudo, the terminal is another one.
	default:
		files, in.files = manifest(c.Job, inlineBytes, quote)
	}
	request := fields(c, in.fileBytes())
	password := c.SudoPassword
	if c.As != "" {
		password = "" // It is the login's, and none of that account's business.
	}
	// Within braces, a request that is cut short is a syntax error and does nothing.
	in.request = []string{
		"{\n", program(c.Verb, request),
		"castoff_request=" + quote(assignments(request)) + "\ncastoff_password=" + quote(password) + "\n",
		files, begin(c.Verb) + "exit\n}\n",
	}
	if c.As != "" {
		in.sendAs(c)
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
	// If it starts another shell in place of our line, that reads no further than the echo.
	in.request[0] = "\n\n\nexec echo a start-up file, such as .bashrc, replaced the shell with another\n" + c.Mark + "\n" + in.request[0]
	return conn.Exec(ctx, transport.Command{
		Line: line, Stdin: in, Stdout: stdout, Stderr: stderr, Terminal: c.Terminal,
		// sudo-rs 0.2.8 turns off the terminal's echo even to read a password from a
		// pipe, and a background process that does so is stopped.
		NoTerminal: c.SudoPassword != "" && !c.Terminal,
	})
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
	// handed is the call that another account takes. It comes before the files, and waits as they do.
	handed []byte
	// asked is set while what the host last asked for is being read.
	asked bool
}

func (in *input) fileBytes() (n int) {
	for _, data := range in.files {
		n += len(data)
	}
	return n
}

func (in *input) spent() bool { return len(in.request)+len(in.handed)+len(in.files) == 0 }

func (in *input) Read(p []byte) (n int, err error) {
	if in.spent() {
		return 0, io.EOF
	}
	if len(in.request) == 0 && !in.asked && in.more != nil {
		select {
		case <-in.more:
			in.asked = true
		case <-in.ctx.Done():
			return 0, in.ctx.Err()
		}
	}
	switch {
	case len(in.request) > 0:
		n, in.request = drain(p, in.request)
	case len(in.handed) > 0:
		n = copy(p, in.handed)
		in.handed = in.handed[n:]
		in.asked = len(in.handed) > 0
	default:
		n, in.files = drain(p, in.files)
	}
	// The host can start nothing until it has the last byte.
	if in.spent() && !in.call.Commit() {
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
