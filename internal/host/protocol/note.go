package protocol

import (
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"
)

// encodeNote makes one bounded line of ASCII of a text that the host only keeps and gives back.
func encodeNote(text string) string {
	var line []byte
	for _, b := range []byte(shorten(text)) {
		if b < ' ' || b > '~' || b == '%' {
			line = fmt.Appendf(line, "%%%02X", b)
		} else {
			line = append(line, b)
		}
	}
	return string(line)
}

// decodeNote undoes encodeNote. What a standalone launcher has looked up was never encoded.
func decodeNote(line string) string {
	if text, err := url.PathUnescape(line); err == nil {
		line = text
	}
	return strings.Clone(shorten(line))
}

// shorten cuts between characters, and marks the cut.
func shorten(text string) string {
	const mark = "..."
	if len(text) <= maxFactText {
		return text
	}
	end := maxFactText - len(mark)
	for back := 1; back < utf8.UTFMax && !utf8.RuneStart(text[end]); back++ {
		end--
	}
	return text[:end] + mark
}
