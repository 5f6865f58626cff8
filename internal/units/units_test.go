package durations

import (
	"testing"
	"time"
)

func TestDurations(t *testing.T) {
	for arg, want := range map[string]time.Duration{
		"0": 0, "90": 90 * time.Second, "0.25": 250 * time.Millisecond, "1h30m": 90 * time.Minute, "1.5d": 36 * time.Hour,
	} {
		if got, err := Parse(arg); got != want || err != nil {
			t.Errorf("%q gave %v, %v; want %v", arg, got, err, want)
		}
	}
	for _, arg := range []string{"-1", "-1s", "5 s", "soon", "1e3", ".", "d", "1.2.3", "99999999999999", "2000000d"} {
		if got, err := Parse(arg); err == nil {
			t.Errorf("%q gave %v", arg, got)
		}
	}
}
