package powershell

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/transport"
)

// answering is a connection that prints a text, in which MARK stands for the command's last word.
type answering struct {
	transport.Conn
	text  string
	code  int
	err   error
	lines []string
}

func (a *answering) Exec(_ context.Context, c transport.Command) (int, error) {
	a.lines = append(a.lines, c.Line)
	words := strings.Fields(c.Line)
	_, _ = io.WriteString(c.Stdout, strings.NewReplacer("MARK", words[len(words)-1], "LINE", c.Line).Replace(a.text))
	return a.code, a.err
}

func TestAliveNeedsItsOwnAnswer(t *testing.T) {
	for name, conn := range map[string]*answering{
		"alive":            {text: "MARK\r\n"},
		"silence":          {},
		"another text":     {text: "Access is denied.\r\n"},
		"an echoed line":   {text: "LINE\r\n"},
		"a failed command": {text: "MARK\r\n", code: 1},
		"a cut connection": {text: "MARK\r\n", err: io.ErrUnexpectedEOF},
	} {
		if alive, _ := Alive(t.Context(), conn, `C:\Users\a.b\jobs\x-1\heartbeat`); alive != (name == "alive") {
			t.Errorf("%s: got %v", name, alive)
		}
	}
}

func TestAliveSendsNoPathThatAShellWouldRead(t *testing.T) {
	for _, folder := range []string{`C:\a b`, `C:\a&b`, `C:\%TEMP%`, `C:\$a`, `C:\a;b`, `C:\a*`, `C:\é`, `C:\a(b)`, "C:\\a\nb", `\\server\share`, ``} {
		conn := &answering{text: "MARK"}
		if alive, err := Alive(t.Context(), conn, folder+`\heartbeat`); alive || err != nil || conn.lines != nil {
			t.Errorf("%q: got %v, %v after %q", folder, alive, err, conn.lines)
		}
	}
}
