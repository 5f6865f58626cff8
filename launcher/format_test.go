//go:build unix

package launcher

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// The fixture is a job directory of format 1.1. It never changes.
func TestFormatOfRebootsOpensWhole(t *testing.T) {
	h := localHost(t)
	probe, _ := finish(t, h, Request{Name: "probe", Line: "true"})
	jobs, _, _ := strings.Cut(probe.Run.LogPath, "/probe/")
	dir := filepath.Join(jobs, "../../..")
	const fixture, awaiting = "testdata/format-1.1/", "/awaiting/00000001-28647d35b3350b90/record"
	format, formatErr := os.ReadFile(fixture + "format")
	record, recordErr := os.ReadFile(fixture + "hosts/HOST/jobs" + awaiting)
	// A reader asks only whether the hook exists, so any file can stand for it.
	record = bytes.Replace(record, []byte("hook /etc/"), []byte("hook /dev/null /etc/"), 1)
	if err := errors.Join(formatErr, recordErr,
		h.Remove(t.Context(), Ref{Name: "probe"}),
		os.CopyFS(jobs, os.DirFS(fixture+"hosts/HOST/jobs")),
		os.CopyFS(dir+"/reboots", os.DirFS(fixture+"reboots")),
		os.WriteFile(dir+"/format", format, 0o600),
		os.WriteFile(jobs+awaiting, record, 0o600),
	); err != nil {
		t.Fatal(err)
	}

	runs, err := h.Status(t.Context(), Ref{})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, r := range runs {
		code := "-"
		if r.ExitCode != nil {
			code = fmt.Sprint(*r.ExitCode)
		}
		got = append(got, fmt.Sprintf("%s %s %d.%d %s %.28q", r.Name, r.State, r.Stage, r.Attempt, code, r.Reason))
	}
	want := []string{
		`awaiting running 1.1 - "rebooting: the host is back,"`,
		`cut-at-the-end succeeded 2.1 0 ""`,
		`hook-gone lost 2.1 - "the host rebooted"`,
		`refused failed 1.1 194 "the host refused to reboot; "`,
		`retried succeeded 1.2 7 ""`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}

	for _, step := range [][2]string{{"awaiting", "1.1\n"}, {"hook-gone", "1.1\n"}} {
		if _, err := h.Stop(t.Context(), Ref{Name: step[0]}, 0); err != nil {
			t.Fatal(err)
		}
		if format, err := os.ReadFile(dir + "/format"); string(format) != step[1] {
			t.Errorf("after stopping %s the format is %q, %v; want %q", step[0], format, err, step[1])
		}
	}
}
