package document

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

// StartsJSON tells JSON from the other things that start with "[": a section, a range, an IPv6 address.
func StartsJSON(text string) bool {
	for _, line := range Lines(text) {
		if !strings.HasPrefix(line, "//") {
			return jsonStart.MatchString(line)
		}
	}
	return false
}

// IsJSON reports whether text is one valid JSON value.
func IsJSON(text string) bool { return json.Valid([]byte(text)) }

// jsonReader builds nodes from tokens, which alone have positions.
type jsonReader struct {
	*json.Decoder
	text   string
	offset int
	line   int32
}

// ReadJSON calls visit with each of the JSON values in text.
func ReadJSON(file, text string, visit func(Node) error) error {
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
			return Place{file, int(r.line)}.Errorf("the JSON stops short; the file may be incomplete")
		} else if err != nil {
			rest := text[r.offset:]
			blank := rest[:len(rest)-len(strings.TrimLeft(rest, " \t\n,:"))]
			return Place{file, int(r.line) + strings.Count(blank, "\n")}.Errorf("not valid JSON")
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

func (r *jsonReader) value(depth int) (Node, error) {
	token, err := r.token()
	if err != nil {
		return Node{}, err
	}
	n := Node{Line: r.line, Kind: Scalar}
	switch token := token.(type) {
	case string:
		n.Text = token
	case json.Number:
		n.Text, n.Form = token.String(), Number
	case bool:
		n.Text, n.Form = strconv.FormatBool(token), Boolean
	case json.Delim:
		if n.Kind = List; token == '{' {
			n.Kind = Mapping
		}
		return r.items(n, depth)
	default:
		n.Kind = Null
	}
	return n, nil
}

func (r *jsonReader) items(n Node, depth int) (Node, error) {
	if depth > MaxDepth {
		return n, errors.New("too deep")
	}
	for r.More() {
		var key string
		if n.Kind == Mapping {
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
		item.Key = key
		n.Items = append(n.Items, item)
	}
	if len(n.Items) == 1 {
		switch only := n.Items[0]; only.Key {
		case "__ansible_vault":
			n = Node{Line: n.Line, Kind: Vault}
		case "__ansible_unsafe":
			n = Node{Line: n.Line, Kind: Literal, Text: only.Text}
		}
	}
	_, err := r.token()
	return n, err
}
