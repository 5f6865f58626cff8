package powershell

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/transport"
)

// complainer is a host that only writes to standard error.
type complainer struct {
	transport.Conn
	text string
}

func (c complainer) Exec(_ context.Context, command transport.Command) (int, error) {
	_, err := io.WriteString(command.Stderr, c.text)
	return 1, err
}

func TestStderrArePlainText(t *testing.T) {
	const (
		head     = "#< CLIXML\r\n"
		objects  = `<Objs Version="1.1.0.1" xmlns="http://schemas.microsoft.com/powershell/2004/04">`
		progress = `<Obj S="progress" RefId="0"><MS><I64 N="SourceId">1</I64><PR N="Record"><AV>Preparing modules for first use.</AV></PR></MS></Obj>`
	)
	errorLines := func(lines ...string) string {
		return `<S S="Error">` + strings.Join(lines, `_x000D__x000A_</S><S S="Error">`) + `_x000D__x000A_</S>`
	}
	for _, c := range []struct {
		text, want string
		blocked    bool
	}{
		{"Access is denied.\r\n", "Access is denied.", false},
		{head + objects + progress + "</Objs>", "", false},
		{head + "PowerShell: cut short\r\n" + objects + progress + "</Objs>", "PowerShell: cut short", false},
		{head + objects + strings.Repeat(progress, 20) + errorLines("_x001B_[31;1mno &lt;a_x005F_x0041_&gt; caf\x82") + `<S S="Err`, "no <a_x0041_> caf?", false},
		{
			head + objects + errorLines("At line:1 char:1", "+ &amp;{param([string]$Mark", "+ ~~~~~", "Dieses Skript wurde blockiert.",
				"    + CategoryInfo          : ParserError: (:) []", "    + FullyQualifiedErrorId : ScriptContainedMaliciousContent") + "</Objs>",
			"Dieses Skript wurde blockiert. + FullyQualifiedErrorId : ScriptContainedMaliciousContent", true,
		},
	} {
		var said strings.Builder
		if _, err := Send(t.Context(), complainer{text: c.text}, secretCall(true), io.Discard, &said); err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(strings.Fields(said.String()), " "); got != c.want || Blocked(got) != c.blocked {
			t.Errorf("got %q, blocked: %t; want %q", got, Blocked(got), c.want)
		}
	}
}
