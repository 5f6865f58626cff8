package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"flag"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestRecordsAgreeWithEncodingCSV(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(rapid.StringMatching("[aé ,\"\n]*"), 1, 5).Draw(t, "cells")
		var b bytes.Buffer
		if err := csv.NewWriter(&b).WriteAll([][]string{want, {"next"}}); err != nil {
			t.Fatal(err)
		}
		if got, rest, err := cutRecord(b.String(), ','); !slices.Equal(got, want) || rest != "next\n" {
			t.Fatalf("%q: got %q, %q, %v", &b, got, rest, err)
		}
	})
}

func TestMain(m *testing.M) {
	// A fixed seed, which -rapid.seed can replace.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}
