package protocol

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// read feeds output to a Reader in pieces of the given size.
func read(output string, piece int) (lines []string, log []byte, noise string, err error) {
	r := NewReader("M")
	facts := NewFacts("")
	r.Line = func(kind, text string) error {
		lines = append(lines, kind+"|"+text)
		facts.Add(kind, text)
		return nil
	}
	r.Log = func(_ int64, data []byte) error {
		log = append(log, data...)
		return nil
	}
	for part := range slices.Chunk([]byte(output), piece) {
		if _, err = r.Write(part); err != nil {
			break
		}
	}
	return lines, log, r.Noise.String(), err
}

func TestOnlyMarkedLinesCount(t *testing.T) {
	output := "done\n::other:: done\nbanner without a newline::M:: hello 1 unix\r\n::M:: warn 100%25\n::M:: don"
	for piece := 1; piece <= len(output); piece++ {
		lines, _, noise, err := read(output, piece)
		if want := []string{"hello|1 unix", "warn|100%25"}; err != nil || !slices.Equal(lines, want) {
			t.Fatalf("in pieces of %d: got %q, %v; want %q", piece, lines, err, want)
		}
		if want := "done ::other:: done banner without a newline"; noise != want {
			t.Fatalf("in pieces of %d: noise is %q, want %q", piece, noise, want)
		}
	}
}

func TestWindowsRepliesAreUnescaped(t *testing.T) {
	lines, log, _, err := read("::M:: hello 1 windows\r\n::M:: path C:\\Ren%C3%A9 100%25\r\n::M:: bytes 0 AP8K\r\n", 7)
	if err != nil || lines[1] != `path|C:\René 100%` || string(log) != "\x00\xff\n" {
		t.Errorf("got %q and log %q, %v", lines, log, err)
	}
}

func TestAnyLogPassesUnchanged(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	almostMarks := rapid.SampledFrom([]string{":", "::", "::M", "::M::x", "::N:: done\n", "\n", "\r\n", "\x00", "text"})
	rapid.Check(t, func(t *rapid.T) {
		want := strings.Join(rapid.SliceOf(almostMarks).Draw(t, "log"), "")
		lines, log, _, err := read("::M:: data 0\n"+want+"::M:: done\n", rapid.IntRange(1, 40).Draw(t, "piece"))
		if err != nil || string(log) != want || !slices.Equal(lines, []string{"done|"}) {
			t.Fatalf("got log %q and lines %q, %v", log, lines, err)
		}
	})
}

func TestBadOutputIsRefused(t *testing.T) {
	for name, output := range map[string]string{
		"endless noise":     strings.Repeat("y\n", maxNoise),
		"an endless line":   "::M:: warn " + strings.Repeat("y", 2*maxLine),
		"a negative offset": "::M:: data -1\n",
		"bad base64":        "::M:: bytes 0 *\n",
	} {
		if _, _, _, err := read(output, 32<<10); !errors.Is(err, ErrGarbled) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestTheFirstLineOfAKindWins(t *testing.T) {
	f := NewFacts("job 1")
	for _, line := range []string{"payload 7 1 100 later words", "payload cancelled", "future kind", "exit 3 200 5", "stop stopped 9 9", "exit 0 300 6"} {
		f.Add("record", line)
	}
	if got := fmt.Sprint(f.PID, f.Cancelled, *f.Code, f.Ended.Unix(), f.Stop == ""); got != "7 false 3 200 true" {
		t.Errorf("got %s", got)
	}
}

// However output is cut into pieces, it must read the same, and never crash.
func FuzzReader(f *testing.F) {
	f.Add("motd::M:: hello 1 unix\n::M:: run a 1\n::M:: record exit 0 1 2\n::M:: fact beat 1 2\n::M:: end\n", 3)
	f.Add("::M:: hello 1 windows\r\n::M:: tail %zz%41\n::M:: bytes 4 aGk=\n::M:: data 9\n::M:::M:: done\n", 1)
	f.Fuzz(func(t *testing.T, output string, piece int) {
		wantLines, wantLog, _, wantErr := read(output, len(output)+1)
		lines, log, _, err := read(output, 1+int(uint(piece)%64))
		if (err == nil) != (wantErr == nil) || !slices.Equal(lines, wantLines) || !bytes.Equal(log, wantLog) {
			t.Errorf("in pieces: %q, %q, %v; whole: %q, %q, %v", lines, log, err, wantLines, wantLog, wantErr)
		}
	})
}
