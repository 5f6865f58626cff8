package protocol

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestNotesAreOneBoundedLine(t *testing.T) {
	for _, text := range []string{"", " 100%41\n\x00\xff\u00e9 ", "x" + strings.Repeat("\u20ac", maxFactText)} {
		line := encodeNote(text)
		if regexp.MustCompile(`[^ -~]`).MatchString(line) {
			t.Errorf("%.40q is not a line of ASCII", line)
		}
		got := decodeNote(line)
		start, cut := strings.CutSuffix(got, "...")
		if got != text && (!cut || len(text) <= maxFactText || len(got) > maxFactText || !strings.HasPrefix(text, start) || !utf8.ValidString(got)) {
			t.Errorf("%.40q came back as %.40q, of %d bytes", text, got, len(got))
		}
	}
	if got := decodeNote(strings.Repeat("%", 1<<20)); len(got) != maxFactText {
		t.Errorf("a host's text of %d bytes was kept", len(got))
	}
}
