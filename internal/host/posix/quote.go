package posix

import "strings"

// quote returns s as one word of sh.
func quote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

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
			text = append(text, '\\', '0'+b>>6, '0'+b>>3&7, '0'+b&7)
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
