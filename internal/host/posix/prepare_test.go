package posix

import (
	"slices"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/host/protocol"
)

func TestPrepare(t *testing.T) {
	for _, c := range []struct {
		name, script, want, note string
		raw                      bool
		interpreter              []string
	}{
		{name: "no #!", script: "id", want: "id", interpreter: []string{"sh"}},
		{name: "options", script: "#! /bin/bash -e -u\n", want: "#! /bin/bash -e -u\n", interpreter: []string{"/bin/bash", "-e", "-u"}},
		{name: "env -S", script: "#!/bin/env -S a 'b c'\n", want: "#!/bin/env -S a 'b c'\n", interpreter: []string{"/bin/env", "-S a 'b c'"}},
		{name: "BOM and CRLF", script: "\ufeff#!/bin/ksh\r\nid\r\n", want: "#!/bin/ksh\nid\n", note: "CRLF", interpreter: []string{"/bin/ksh"}},
		{name: "CR", script: "id\rid\r", want: "id\nid\n", note: "CR line", interpreter: []string{"sh"}},
		{name: "UTF-16", script: "\xff\xfei\x00d\x00\r\x00\n\x00", want: "id\n", note: "UTF-16", interpreter: []string{"sh"}},
		{name: "raw", script: "id\r\n", raw: true, want: "id\r\n", interpreter: []string{"sh"}},
		{name: "an archive behind it", script: "#!/bin/sh\nexit\n\x00\r\n", want: "#!/bin/sh\nexit\n\x00\r\n", interpreter: []string{"/bin/sh"}},
		{name: "a program", script: "\x7fELF\x00\r\n", want: "\x7fELF\x00\r\n"},
	} {
		job, notes, err := Prepare(protocol.Job{Script: &protocol.File{Path: "x", Data: []byte(c.script)}, Raw: c.raw})
		if err != nil || string(job.Script.Data) != c.want || !slices.Equal(job.Interpreter, c.interpreter) {
			t.Errorf("%s: got %q run by %q, %v", c.name, job.Script.Data, job.Interpreter, err)
		}
		if note := strings.Join(notes, ""); (note == "") != (c.note == "") || !strings.Contains(note, c.note) {
			t.Errorf("%s: got the note %q, want one with %q", c.name, note, c.note)
		}
	}
}
