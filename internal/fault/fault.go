// Package fault has the error that comes with a suggested cure.
package fault

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/castoff-cli/castoff/transport"
)

// An Error says what went wrong, and what may cure it.
type Error struct {
	Text, Hint string
	// Cause classifies the error for [errors.Is], and adds nothing to its text.
	Cause error
}

func (e *Error) Error() string { return e.Text }
func (e *Error) Unwrap() error { return e.Cause }

// WithHint adds a cure to err, which must not be nil.
func WithHint(err error, hint string) error { return &Error{err.Error(), hint, err} }

// Hintf is [fmt.Errorf] with a cure.
func Hintf(hint, format string, args ...any) error {
	return WithHint(fmt.Errorf(format, args...), hint)
}

// Hint returns the cure that err carries, or "".
func Hint(err error) string {
	if e, ok := errors.AsType[*Error](err); ok && e.Hint != "" {
		return e.Hint
	}
	if dial, ok := errors.AsType[*transport.DialError](err); ok {
		return dial.Hint
	}
	return ""
}

// Join makes one error of several, with a line for each different cause and hint.
// It leaves out those that are nil, and returns nil if all are.
func Join(errs ...error) error {
	errs = slices.DeleteFunc(slices.Clone(errs), func(err error) bool { return err == nil })
	if len(errs) < 2 {
		return cmp.Or(errs...)
	}
	var texts, hints []string
	for _, err := range errs {
		if !slices.Contains(texts, err.Error()) {
			texts = append(texts, err.Error())
		}
		for hint := range strings.SplitSeq(Hint(err), "\n") {
			if hint != "" && !slices.Contains(hints, hint) {
				hints = append(hints, hint)
			}
		}
	}
	return &Error{strings.Join(texts, "\n"), strings.Join(hints, "\n"), errors.Join(errs...)}
}

// Field lays err to a field, unless it is nil or names one already, or name is empty.
func Field(name string, err error) error {
	if err == nil || name == "" || FieldOf(err) != "" {
		return err
	}
	return &transport.FieldError{Field: name, Err: err}
}

// Fieldf is [fmt.Errorf] for a field that is at fault.
func Fieldf(name, format string, args ...any) error { return Field(name, fmt.Errorf(format, args...)) }

// FieldOf returns the field that err names, or "".
func FieldOf(err error) string {
	if e, ok := errors.AsType[*transport.FieldError](err); ok {
		return e.Field
	}
	return ""
}

// Rename is for a caller whose own struct has other names for some fields.
func Rename(err error, names map[string]string) error {
	if name, ok := names[FieldOf(err)]; ok {
		return &transport.FieldError{Field: name, Err: err}
	}
	return err
}
