//go:build unix

package posix

import (
	"flag"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/castoff-cli/castoff/internal/test/host/need"
	"github.com/castoff-cli/castoff/scripts"
)

var awkwardText = rapid.Custom(func(t *rapid.T) string {
	special := rapid.SampledFrom([]string{
		"'", `"`, `\`, "$(id)", "`id`", "$HOME", "#", "~", ":~", "-", "%s", "*", "!", " ", "\t", "\n", "\r", "EOF", "é", "e\u0301", "1",
	})
	anyByte := rapid.Map(rapid.ByteMin(1), func(b byte) string { return string([]byte{b}) })
	return strings.Join(rapid.SliceOfN(rapid.OneOf(special, anyByte), 0, 12).Draw(t, "pieces"), "")
})

func TestTextStaysTextInRealShells(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	for _, shell := range [][]string{{"sh"}, {"dash"}, {"bash", "--posix"}, {"busybox", "sh"}, {"mksh"}} {
		t.Run(shell[0], func(t *testing.T) {
			path := need.Program(t, shell[0])
			rapid.Check(t, func(t *rapid.T) {
				text := awkwardText.Draw(t, "text")
				ascii := quoteASCII(text)
				if strings.ContainsFunc(ascii, func(r rune) bool { return r > '~' || r == '\r' }) {
					t.Fatalf("%q is not plain ASCII", ascii)
				}
				// As an argument, in ASCII, assigned, quoted again by the host program, and as a file's content.
				script := scripts.Source("sh/core/shell.sh") + "v=" + quote(text) + "\nquote \"$v\"\neval \"w=$result\"\n" +
					`printf '%s\000' ` + quote(text) + " " + ascii + ` "$v" "$w"` + "\nprintf '" + format([]byte(text+"\x00")) + "'\n"
				cmd := exec.Command(path, shell[1:]...)
				cmd.Stdin = strings.NewReader(script)
				got, err := cmd.CombinedOutput()
				if want := strings.Repeat(text+"\x00", 5); err != nil || string(got) != want {
					t.Fatalf("got %q, %v; want %q", got, err, want)
				}
			})
		})
	}
}
