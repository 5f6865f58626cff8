package inventory

import (
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
)

var (
	jsonComment = regexp.MustCompile(`(?m)^[ \t]*(//|#).*`)
	jsonStart   = regexp.MustCompile(`^(\{|\[\s*($|["{\]]|\[\s*($|["{])))`)
)

// startsJSON tells JSON from the other things that start with "[": a section, a range, an IPv6 address.
func startsJSON(text string) bool {
	for _, line := range lines(text) {
		if !strings.HasPrefix(line, "//") {
			return jsonStart.MatchString(line)
		}
	}
	return false
}

func isJSON(text string) bool { return json.Valid([]byte(text)) }

// jsonReader builds nodes from tokens, which alone have positions.
type jsonReader struct {
	*json.Decoder
	text   string
	offset int
	line   int32
}

// readJSON calls visit with each of the JSON values in text.
func readJSON(file, text string, visit func(node) error) error {
	for line := range strings.Lines(text) {
		// No JSON string spans lines, so such a line can only be a comment.
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "//") || strings.HasPrefix(line, "#") {
			text = jsonComment.ReplaceAllString(text, "")
			break
		}
	}
	r := jsonReader{Decoder: json.NewDecoder(strings.NewReader(text)), text: text, line: 1}
	r.UseNumber()
	for strings.TrimLeft(text[r.offset:], " \t\n") != "" {
		n, err := r.value(0)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return place{file, int(r.line)}.errorf("the JSON stops short; the file may be incomplete")
		} else if err != nil {
			rest := text[r.offset:]
			blank := rest[:len(rest)-len(strings.TrimLeft(rest, " \t\n,:"))]
			return place{file, int(r.line) + strings.Count(blank, "\n")}.errorf("not valid JSON")
		}
		if err := visit(n); err != nil {
			return err
		}
	}
	return nil
}

func (r *jsonReader) token() (json.Token, error) {
	token, err := r.Token()
	if err == nil {
		end := int(r.InputOffset())
		r.line += int32(strings.Count(r.text[r.offset:end], "\n"))
		r.offset = end
	}
	return token, err
}

func (r *jsonReader) value(depth int) (node, error) {
	token, err := r.token()
	if err != nil {
		return node{}, err
	}
	n := node{line: r.line, kind: scalar}
	switch token := token.(type) {
	case string:
		n.text = token
	case json.Number:
		n.text, n.form = token.String(), number
	case bool:
		n.text, n.form = strconv.FormatBool(token), boolean
	case json.Delim:
		if n.kind = list; token == '{' {
			n.kind = mapping
		}
		return r.items(n, depth)
	default:
		n.kind = null
	}
	return n, nil
}

func (r *jsonReader) items(n node, depth int) (node, error) {
	if depth > maxDepth {
		return n, errors.New("too deep")
	}
	for r.More() {
		var key string
		if n.kind == mapping {
			token, err := r.token()
			if err != nil {
				return n, err
			}
			key, _ = token.(string)
		}
		item, err := r.value(depth + 1)
		if err != nil {
			return n, err
		}
		item.key = key
		n.items = append(n.items, item)
	}
	if len(n.items) == 1 {
		switch only := n.items[0]; only.key {
		case "__ansible_vault":
			n = node{line: n.line, kind: vault}
		case "__ansible_unsafe":
			n = node{line: n.line, kind: literal, text: only.text}
		}
	}
	_, err := r.token()
	return n, err
}
