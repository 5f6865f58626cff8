// Package textfile reads text as people's editors, shells and spreadsheets
// save it. Its errors never quote a file's content, which may be secret.
package textfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// maxSize keeps a wrong file, such as a disk image or /dev/zero, out of memory.
const maxSize = 256 << 20

const bom = "\ufeff"

// ErrEncoding is wrapped by the error for bytes that are not UTF-8 or UTF-16 text.
var ErrEncoding = errors.New("not UTF-8 or UTF-16 text; save it as UTF-8")

var newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// ReadFile reads and decodes the file at path. Errors name the file.
func ReadFile(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = f.Close() }()
	return Read(path, f)
}

// Read decodes all of r. Errors call it name.
func Read(name string, r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxSize+1))
	if err != nil {
		if _, named := errors.AsType[*os.PathError](err); named {
			return "", err
		}
		return "", fmt.Errorf("read %s: %w", name, err)
	}
	if len(data) > maxSize {
		return "", fmt.Errorf("%s: larger than the limit of %d MiB", name, maxSize>>20)
	}
	text, err := Decode(data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return text, nil
}

// Decode returns data as UTF-8 with "\n" line ends and no byte order mark.
// It takes UTF-8, and UTF-16 in either byte order, with or without a mark.
// A legacy code page is refused, since nothing in a file says which one it is.
func Decode(data []byte) (string, error) {
	var text string
	if order := utf16Order(data); order == nil {
		text = string(data)
	} else {
		text = fromUTF16(data, order)
	}
	if strings.Contains(text, "\r") {
		text = newlines.Replace(text)
	}
	if strings.Contains(text, "\x00") || !utf8.ValidString(text) {
		return "", fmt.Errorf("line %d: %w", firstBadLine(text), ErrEncoding)
	}
	// Files joined with cat keep their marks at the starts of lines.
	if strings.Contains(text, "\n"+bom) {
		lines := strings.Split(text, "\n")
		for i := range lines {
			lines[i] = strings.TrimLeft(lines[i], bom)
		}
		text = strings.Join(lines, "\n")
	}
	return strings.TrimLeft(text, bom), nil
}

// utf16Order returns nil unless data looks like UTF-16. Without a mark, the
// sign is that many characters are ASCII, and so have a zero on the same side.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		return binary.LittleEndian
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		return binary.BigEndian
	case len(data)%2 != 0 || bytes.IndexByte(data, 0) < 0:
		return nil
	}
	// A file that starts as UTF-8 had UTF-16 appended, as by PowerShell's ">>".
	if start := data[:bytes.IndexByte(data, 0)]; len(start) > 2 && bytes.IndexByte(start[:len(start)-1], '\n') >= 0 && utf8.Valid(start) {
		return nil
	}
	var zeros [2]int
	for i, b := range data {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch {
	case max(zeros[0], zeros[1])*8 < len(data):
		return nil
	case zeros[1] > 4*zeros[0]:
		return binary.LittleEndian
	case zeros[0] > 4*zeros[1]:
		return binary.BigEndian
	}
	return nil
}

// fromUTF16 ends its result with a NUL at the first damage, for Decode to report.
func fromUTF16(data []byte, order binary.ByteOrder) string {
	var text strings.Builder
	text.Grow(len(data) / 2)
	for len(data) >= 2 {
		r, size := rune(order.Uint16(data)), 2
		if utf16.IsSurrogate(r) {
			if len(data) < 4 {
				break
			}
			if r, size = utf16.DecodeRune(r, rune(order.Uint16(data[2:]))), 4; r == utf8.RuneError {
				break
			}
		}
		text.WriteRune(r)
		data = data[size:]
	}
	if len(data) > 0 {
		text.WriteByte(0)
	}
	return text.String()
}

func firstBadLine(text string) int {
	n := 0
	for line := range strings.SplitSeq(text, "\n") {
		if n++; strings.Contains(line, "\x00") || !utf8.ValidString(line) {
			break
		}
	}
	return n
}
