package catalog

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/castoff-cli/castoff/internal/inventory/document"
)

// MaxHosts is the most hosts that a query may name, before limits narrow them.
const MaxHosts = 100_000

const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

// RangeSyntax finds Ansible's [01:20], [a:f] and [1:9:2], and pdsh's [1-4,7].
// No IPv6 address matches: one with so few colons has two side by side.
var RangeSyntax = regexp.MustCompile(`\[(?:(?:\d*:\d+|[a-zA-Z]:[a-zA-Z])(?::\d+)?|\d+-\d+|\d+(?:-\d+)?(?:,\d+(?:-\d+)?)+)\]`)

// ErrTooMany is in the error for more than [MaxHosts].
var ErrTooMany = errors.New("more than the limit of 100,000 hosts")

// span is a run of numbers, or of indexes into letters.
type span struct {
	first, last, step, width int
	alphabetic               bool
}

func (s span) count() int { return (s.last-s.first)/s.step + 1 }

func (s span) item(i int) string {
	n := s.first + i*s.step
	if s.alphabetic {
		return letters[n : n+1]
	}
	digits := strconv.Itoa(n)
	return strings.Repeat("0", max(0, s.width-len(digits))) + digits
}

func parseSpan(text string) (span, error) {
	bounds := strings.Split(strings.ReplaceAll(text, "-", ":"), ":")
	first, last, step := bounds[0], bounds[min(1, len(bounds)-1)], "1"
	if len(bounds) == 3 {
		step = bounds[2]
	}
	var s span
	var tooBig bool
	number := func(digits string) int {
		n, err := strconv.ParseUint("0"+digits, 10, strconv.IntSize-2)
		tooBig = tooBig || err != nil
		return int(n)
	}
	if s.step = number(step); last[0] > '9' {
		s.alphabetic, s.first, s.last = true, strings.Index(letters, first), strings.Index(letters, last)
	} else {
		s.first, s.last = number(first), number(last)
	}
	if len(first) > 1 && first[0] == '0' {
		s.width = len(first)
	}
	switch {
	case tooBig:
		return s, ErrTooMany
	case s.step == 0:
		return s, errors.New("a range with a step of 0")
	case s.first > s.last:
		return s, errors.New("a range that runs backwards")
	case s.width != 0 && s.width != len(last):
		return s, errors.New("a range with leading zeros whose ends differ in length; write it like [001:100]")
	}
	return s, nil
}

// Expand calls visit with each name that the ranges in pattern stand for.
// It counts them first, so that a huge range costs nothing.
func Expand(pattern string, visit func(name string) error) error {
	if !strings.Contains(pattern, "[") || len(pattern) > maxNameLength {
		return visit(pattern)
	}
	found := RangeSyntax.FindAllStringIndex(pattern, -1)
	spans := make([][]span, len(found))
	var total int64 = 1
	for i, at := range found {
		var count int64
		for text := range strings.SplitSeq(pattern[at[0]+1:at[1]-1], ",") {
			s, err := parseSpan(text)
			if err != nil {
				return fmt.Errorf("%s names %w", document.Show(pattern), err)
			}
			spans[i] = append(spans[i], s)
			count += int64(min(s.count(), MaxHosts+1))
		}
		if total *= count; total > MaxHosts {
			return fmt.Errorf("%s names %w", document.Show(pattern), ErrTooMany)
		}
	}
	var walk func(done string, from, i int) error
	walk = func(done string, from, i int) error {
		if i == len(found) {
			return visit(done + pattern[from:])
		}
		done += pattern[from:found[i][0]]
		for _, s := range spans[i] {
			for n := range s.count() {
				if err := walk(done+s.item(n), found[i][1], i+1); err != nil {
					return err
				}
			}
		}
		return nil
	}
	return walk("", 0, 0)
}
