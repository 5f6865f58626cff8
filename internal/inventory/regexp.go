package inventory

import (
	"regexp"
	"sync"
)

// lazyRegexp compiles on first use. Compiling all of this package's expressions
// at start-up would add over a millisecond to every command.
func lazyRegexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
