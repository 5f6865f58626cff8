package protocol

import (
	"encoding/hex"
	"maps"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func wide(text string, bom unicode.BOMPolicy) string {
	text, _ = unicode.UTF16(unicode.LittleEndian, bom).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
	return text
}

func TestOutputFiles(t *testing.T) {
	type values = map[string]string
	const sample = "a=old\n\nurl=x=1<<2\nlines<<E=F\n one\n\nEND\nE=F\nempty=\na=é 日本\n"
	all := values{"a": "é 日本", "url": "x=1<<2", "lines": " one\n\nEND", "empty": ""}
	full := "a=" + strings.Repeat("x", maxOutputBytes-3) + "\n"
	for name, c := range map[string]struct {
		text     string
		growing  bool
		want     values
		warnings []string
	}{
		"plain":                      {text: sample, want: all},
		"no last newline":            {text: strings.TrimSuffix(sample, "\n"), want: all},
		"CRLF and a mark":            {text: "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n"), want: all},
		"CR":                         {text: strings.ReplaceAll(sample, "\n", "\r"), want: all},
		"PowerShell 5.1":             {text: wide(sample, unicode.UseBOM), want: all},
		"cmd /u":                     {text: wide(sample, unicode.IgnoreBOM), want: all},
		"cmd's spaces":               {text: "a=1 \r\nb<<END \r\n2\r\nEND \r\n", want: values{"a": "1", "b": "2"}},
		"meant spaces":               {text: "a= 1 \n", want: values{"a": " 1 "}},
		"PowerShell's spaces":        {text: wide("a=1 \n", unicode.UseBOM), want: values{"a": "1 "}},
		"malformed":                  {text: "a=1\nhunter2\n=2\nb = 3\nc<<\nd=4\n", want: values{"d": "4"}, warnings: []string{"line 2:", "line 3:", "line 4:", "line 5:"}},
		"never closed":               {text: "a=1\nb<<END\nc=hunter2\n", want: values{"a": "1"}, warnings: []string{"line 2: no line ends"}},
		"not text":                   {text: "a=\xe9\nb<<END\n\x00\nc=2\nEND\nd=3\n", want: values{"d": "3"}, warnings: []string{"line 1:", "line 3:"}},
		"a bad later value":          {text: "a=old\nb=old\na=\xe9\nb<<END\n", warnings: []string{"line 3:", "line 4:"}},
		"UTF-16 after UTF-8":         {text: "a=1\r\n" + wide("b=2\n", unicode.IgnoreBOM), want: values{"a": "1"}, warnings: []string{"line 2: it is left out, as it is not text", "line 3"}},
		"UTF-8 after UTF-16":         {text: wide("a=1\n", unicode.UseBOM) + "b=22\r\n", want: values{"a": "1"}, warnings: []string{"must be UTF-16"}},
		"half a line":                {text: "a=1\nb=hunt", growing: true, want: values{"a": "1"}, warnings: []string{"line 2: it has no newline yet"}},
		"at the limit":               {text: full, want: values{"a": full[2 : len(full)-1]}},
		"past the limit":             {text: "b=1\n" + full, warnings: []string{"exceeds the limit of 64 KiB"}},
		"a count past the limit":     {text: strings.Repeat("rows=1234\n", 8000), warnings: []string{"exceeds the limit"}},
		"a stray second line":        {text: "a=1\nb=first\n\nsecond\nc=3\n", want: values{"a": "1", "c": "3"}, warnings: []string{"line 4:"}},
		"wrapped base64":             {text: "a=" + strings.Repeat("QUJD", 19) + "\nQQ==\nb=\n", want: values{"b": ""}, warnings: []string{"line 2:"}},
		"a value behind an open one": {text: "a=old\nb<<END\na=new\n", warnings: []string{"line 2: no line ends"}},
		"half a line, and a retry":   {text: "a=1\nb=old\nb=\n# castoff: retry\ntoken=\n# castoff: retry\ntoken=ok\n", want: values{"a": "1", "token": "ok"}},
		"an open value, and a retry": {text: "c<<END\nhalf\n\n# castoff: retry\na=1\nc<<END\nwhole\nEND\n", want: values{"a": "1", "c": "whole"}},
		"no newline, and a reboot":   {text: "a=1\n# castoff: reboot\nb=2\n", want: values{"a": "1", "b": "2"}},
		"UTF-16, and a retry":        {text: wide("a=1\nb=", unicode.UseBOM) + "\n# castoff: retry\n" + wide("b=2\n", unicode.IgnoreBOM), want: values{"a": "1", "b": "2"}},
		"endless mistakes":           {text: strings.Repeat("?\n", 1000), warnings: []string{"line 1", "line 2", "line 3", "line 4", "line 5", "later lines"}},
	} {
		f := NewFacts("job id")
		f.Add("output", hex.EncodeToString([]byte(c.text))+".")
		got, warnings := f.Output.Parse(c.growing)
		if !maps.Equal(got, c.want) || !slices.EqualFunc(warnings, c.warnings, strings.Contains) || strings.Contains(strings.Join(warnings, ""), "hunt") {
			t.Errorf("%s: got %.100q, %q\nwant %.100q, %q", name, got, warnings, c.want, c.warnings)
		}
	}
}

func TestOutputFileThatDidNotArriveIsNotEmpty(t *testing.T) {
	for _, text := range []string{"", ".", "613d31", "613d3.", "zz."} {
		if got, warnings := newOutputFile(text).Parse(false); got != nil || len(warnings) != 1 {
			t.Errorf("%q: got %q, %q", text, got, warnings)
		}
	}
}
