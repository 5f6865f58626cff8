package table

import (
	"errors"
	"strings"
)

// cutRecord splits off the first record of CSV text. Unlike encoding/csv, it
// allows for what people type, a space after a closing quote or an inch mark
// in a note, and yet never lets an open quote swallow the rows below.
func cutRecord(text string, comma byte) (cells []string, rest string, err error) {
	ends := string([]byte{comma, '\n'})
	for {
		cell, quoted := "", false
		if inner, ok := strings.CutPrefix(strings.TrimLeft(text, " "), `"`); ok {
			if cell, text, quoted = cutQuoted(inner); !quoted {
				return nil, "", errors.New("a quote is never closed")
			}
		}
		end := strings.IndexAny(text, ends)
		if end < 0 {
			end = len(text)
		}
		if !quoted {
			cell = text[:end]
		} else if strings.TrimSpace(text[:end]) != "" {
			return nil, "", errors.New(`a quote is out of place; put the whole cell in quotes, and write " within it as ""`)
		}
		cells = append(cells, cell)
		if end == len(text) || text[end] == '\n' {
			return cells, text[min(end+1, len(text)):], nil
		}
		text = text[end+1:]
	}
}

func cutQuoted(text string) (cell, rest string, closed bool) {
	for i := 0; i < len(text); i++ {
		if text[i] != '"' {
			continue
		}
		if !strings.HasPrefix(text[i+1:], `"`) {
			return strings.ReplaceAll(text[:i], `""`, `"`), text[i+1:], true
		}
		i++
	}
	return "", "", false
}
