package cli

import (
	"slices"
	"testing"
)

func TestBatchSizes(t *testing.T) {
	for arg, want := range map[string][]int{
		"10": {10}, "1,25%": {1, 7}, "1, 5, 100%": {1, 5, 30}, "1%": {1}, "10%": {3}, "99999999999999999999": {1<<31 - 1},
		"0": nil, "1,0%": nil, "1,": nil, ",1": nil, "101%": nil, "1.5": nil, "-1": nil, "some": nil,
	} {
		var b batches
		if err := b.value().Set(arg); (err != nil) != (want == nil) || err == nil && !slices.Equal(b.of(30), want) {
			t.Errorf("--batch %s of 30 hosts: got %v, %v; want %v", arg, b.of(30), err, want)
		}
	}
}
