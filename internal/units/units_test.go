package units

import (
	"testing"
	"time"
)

func TestDurations(t *testing.T) {
	for arg, want := range map[string]time.Duration{
		"0": 0, "90": 90 * time.Second, "0.25": 250 * time.Millisecond, "1h30m": 90 * time.Minute, "1.5d": 36 * time.Hour,
	} {
		if got, err := ParseDuration(arg); got != want || err != nil {
			t.Errorf("%q gave %v, %v; want %v", arg, got, err, want)
		}
	}
	for _, arg := range []string{"-1", "-1s", "5 s", "soon", "1e3", ".", "d", "1.2.3", "99999999999999", "2000000d"} {
		if got, err := ParseDuration(arg); err == nil {
			t.Errorf("%q gave %v", arg, got)
		}
	}
}

func TestSizes(t *testing.T) {
	for arg, want := range map[string]int64{
		"17": 17, "17B": 17, "2k": 2 << 10, "20MB": 20 << 20, "1.5GiB": 3 << 29, "1 T": 1 << 40,
		"0": 0, "-1": 0, "M": 0, "1X": 0, "1,5G": 0, "9999999999T": 0,
	} {
		if got, err := ParseSize(arg); got != want || (err != nil) != (want == 0) {
			t.Errorf("%s: got %d, %v", arg, got, err)
		}
	}
}
