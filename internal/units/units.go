// Package units reads durations and sizes as the command line and the provider spell them.
package units

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/docker/go-units"
)

// ParseDuration takes Go's durations, plain seconds, and days.
func ParseDuration(arg string) (time.Duration, error) {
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

// ParseSize takes bytes, or a number with K, M, G or T, which count in 1,024s however they are spelt.
func ParseSize(arg string) (int64, error) {
	bytes, err := units.RAMInBytes(arg)
	if err != nil || bytes < 1 || bytes >= 1<<62 {
		return 0, fmt.Errorf("%q is not a size such as 4096, 500K, 20M or 1.5G", arg)
	}
	return bytes, nil
}

// IsDecimal reports whether s has only digits and points: no unit, sign or exponent.
func IsDecimal(s string) bool { return s != "" && strings.Trim(s, "0123456789.") == "" }
