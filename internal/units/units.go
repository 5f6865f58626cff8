// Package durations reads a duration as the command line and the provider spell it.
package durations

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// Parse takes Go's durations, plain seconds, and days.
func Parse(arg string) (time.Duration, error) {
	spelt, scale := arg, time.Duration(1)
	if days, ok := strings.CutSuffix(arg, "d"); ok && IsDecimal(days) {
		spelt, scale = days+"h", 24
	} else if IsDecimal(arg) {
		spelt += "s"
	}
	d, err := time.ParseDuration(spelt)
	if err != nil || d < 0 || d > math.MaxInt64/scale {
		return 0, fmt.Errorf("%q is not a duration such as 90, 250ms, 5m, 1h30m or 2d", arg)
	}
	return d * scale, nil
}

// IsDecimal reports whether s has only digits and points: no unit, sign or exponent.
func IsDecimal(s string) bool { return s != "" && strings.Trim(s, "0123456789.") == "" }
