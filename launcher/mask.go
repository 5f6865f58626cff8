package launcher

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/castoff-cli/castoff/internal/host/protocol"
)

// minMasked keeps values such as "true" and "80" readable. A secret is masked however short it is.
const minMasked = 8

// isMasked reports whether a variable's value is to be kept out of log lines that nobody asked for.
func (p *Plan) isMasked(v protocol.Variable) bool {
	typed := slices.Contains(p.env, v) && !slices.Contains(p.request.Masked, v.Name)
	return v.Unhashed || v.FromHost || !typed && len(v.Value) >= minMasked
}

func (p *Plan) masks(env []protocol.Variable) bool { return slices.ContainsFunc(env, p.isMasked) }

// masker replaces the masked values in a line.
func (p *Plan) masker(env []protocol.Variable) *strings.Replacer {
	var values []string
	for _, v := range env {
		if p.isMasked(v) {
			values = append(values, v.Value)
		}
	}
	return maskerOf(values)
}

// MaskOutputs replaces in text the values of the run's outputs, but for the short ones.
func (r Run) MaskOutputs(text string) string {
	values := slices.DeleteFunc(slices.Collect(maps.Values(r.Outputs)), func(value string) bool { return len(value) < minMasked })
	return maskerOf(values).Replace(text)
}

// maskerOf takes each value in pieces too. A log has one of several lines that way,
// and sh -x breaks one up at its spaces, and at the bytes that it has to escape.
func maskerOf(values []string) *strings.Replacer {
	var pieces []string
	for _, value := range values {
		for line := range strings.Lines(value) {
			line = strings.TrimSpace(line)
			pieces = append(pieces, line, strings.ReplaceAll(line, "'", `'\''`), strings.ReplaceAll(line, "'", `'"'"'`), dollarQuoted(line))
			for piece := range strings.FieldsFuncSeq(line, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`'"\`, r) }) {
				if len(piece) > 2 {
					pieces = append(pieces, piece)
				}
			}
		}
	}
	// One value may be part of another.
	slices.SortFunc(pieces, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, piece := range pieces {
		if piece != "" {
			pairs = append(pairs, piece, "***")
		}
	}
	return strings.NewReplacer(pairs...)
}

// dollarQuoted is text as bash traces it in the C locale, between $' and '.
func dollarQuoted(text string) string {
	var b strings.Builder
	for _, c := range []byte(text) {
		switch {
		case c == '\'' || c == '\\':
			b.WriteString(`\` + string(rune(c)))
		case c > '~':
			fmt.Fprintf(&b, `\%03o`, c)
		default:
			b.WriteByte(c)
		}
	}
	return b.String()
}

// Masker returns what makes a line of the run's log fit to show unasked, as [Run.LogTail] is.
// That is nil if the run has values to mask, and is not the last that this Host launched.
func (h *Host) Masker(run Run) func(line string) string {
	switch {
	case run.ID != "" && run.ID == h.launched.id:
		return h.launched.masker.Replace
	case !run.Masked:
		return strings.NewReplacer().Replace
	}
	return nil
}

// runOf is newRun for a call whose user has not asked for log lines.
func (h *Host) runOf(f *protocol.Facts) Run {
	run := newRun(f)
	run.LogTail = nil
	if mask := h.Masker(run); mask != nil {
		for _, line := range f.Tail {
			run.LogTail = append(run.LogTail, mask(line))
		}
	}
	return run
}
