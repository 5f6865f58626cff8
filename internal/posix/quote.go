package posix

import (
	"fmt"
	"strings"

	"github.com/kballard/go-shellquote"
)

// quote returns s as one word of sh. It makes shellquote use single quotes, by
// lending it a space: left to itself it would expose a leading "#" and a "~"
// after a colon, and replace bytes that are not UTF-8.
func quote(s string) string {
	return "'" + shellquote.Join(" " + s)[2:]
}

// quoteASCII is quote for text that must stay printable ASCII. Other bytes cost
// the host a printf.
func quoteASCII(s string) string {
	var word strings.Builder
	for s != "" {
		n := 0
		for n < len(s) && isPlain(s[n]) == isPlain(s[0]) {
			n++
		}
		if isPlain(s[0]) {
			word.WriteString(quote(s[:n]))
		} else {
			word.WriteString(`"$(printf '` + format([]byte(s[:n])) + `')"`)
		}
		s = s[n:]
	}
	if word.Len() == 0 {
		return "''"
	}
	return word.String()
}

func isPlain(b byte) bool { return b == '\n' || b == '\t' || ' ' <= b && b <= '~' }

// format returns a printf format that prints data. It is ASCII, and needs only
// single quotes around it.
func format(data []byte) string {
	text := make([]byte, 0, len(data)+len(data)/8)
	for i, b := range data {
		switch {
		case b == '%' || b == '\\':
			text = append(text, b, b)
		case isPlain(b) && b != '\'' && (b != '-' || i > 0):
			text = append(text, b)
		default:
			text = fmt.Appendf(text, `\%03o`, b)
		}
	}
	return string(text)
}

func join(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return strings.Join(quoted, " ")
}
