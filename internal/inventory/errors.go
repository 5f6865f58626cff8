package inventory

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// place is where something was written: a file's line, a file, or a flag.
type place struct {
	file string
	line int
}

func (p place) String() string {
	if p.line == 0 {
		return p.file
	}
	return p.file + ":" + strconv.Itoa(p.line)
}

func (p place) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", p, fmt.Errorf(format, args...))
}

// wrap puts p in front of err, and leaves nil alone.
func (p place) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", p, err)
}

// show quotes a word for a message. The word may come from the wrong file, so
// whatever could be a password is left out: KEY=this and user:this@host.
func show(word string) string {
	if at := strings.LastIndexByte(word, '@'); at >= 0 {
		start := 0
		if i := strings.Index(word[:at], "://"); i >= 0 {
			start = i + len("://")
		}
		if colon := strings.IndexByte(word[start:at], ':'); colon >= 0 {
			word = word[:start+colon] + ":..." + word[at:]
		}
	}
	if key, _, found := strings.Cut(word, "="); found {
		word = key + "=..."
	}
	if runes := []rune(word); len(runes) > 60 {
		word = string(runes[:60]) + "..."
	}
	return strconv.Quote(word)
}

func some(names []string) string {
	const most = 8
	var shown []string
	for _, name := range names[:min(most, len(names))] {
		shown = append(shown, show(name))
	}
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(names)-most)
	}
	return strings.Join(shown, ", ")
}

// quote makes a word of a hint safe to paste into sh.
func quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// limitChoices offers each of names as a limit.
func limitChoices(names []string) string {
	var flags []string
	for _, name := range names {
		flags = append(flags, "--limit "+quote(name))
	}
	return strings.Join(flags, " or ")
}
