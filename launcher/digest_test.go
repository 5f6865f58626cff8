package launcher

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/castoff-cli/castoff/internal/host/protocol"
	"github.com/castoff-cli/castoff/transport"
)

// Hosts remember a request by its digest, so a digest that changes makes --once
// run a job again. testdata/released-digests.txt holds what the released commit
// gives. To add a row, run this file in a checkout of that commit, and copy the
// row from the failure. Never take one from newer code.
func TestDigestsAreAsReleased(t *testing.T) {
	pinned, err := os.ReadFile("testdata/released-digests.txt")
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]string{}
	for line := range strings.Lines(string(pinned)) {
		if name, row, _ := strings.Cut(strings.TrimSpace(line), ": "); !strings.HasPrefix(name, "#") {
			want[name] = row
		}
	}
	check := func(name string, row ...string) {
		if got := strings.Join(row, " "); got != want[name] {
			t.Errorf("\n got %s: %s\nwant %[1]s: %[3]s", name, got, want[name])
		}
		delete(want, name)
	}
	for name, r := range pinnedRequests(t) {
		system := r
		system.System = true
		check(name, shortDigest(t, r, transport.Unix, false), shortDigest(t, r, transport.Unix, true),
			shortDigest(t, r, transport.Windows, false), shortDigest(t, system, transport.Windows, false))
	}
	for name, script := range pinnedScripts() {
		var row []string
		for _, system := range []transport.OS{transport.Unix, transport.Windows} {
			for _, ext := range []string{".sh", ".ps1", ".cmd", ".bat", ".exe", ""} {
				row = append(row, shortDigest(t, Request{Script: []byte(script), ScriptName: "job" + ext}, system, false))
			}
		}
		check(name, row...)
	}
	for name := range want {
		t.Errorf("%q is pinned, and no longer checked", name)
	}
}

// shortDigest returns the start of what a host stores, or "refused".
func shortDigest(t *testing.T, r Request, system transport.OS, sudo bool) string {
	t.Helper()
	r.Name = "job"
	plan, err := NewPlan(r)
	if err != nil {
		t.Fatal(err)
	}
	job, _, err := plan.job(system, sudo)
	if err != nil {
		return "refused"
	}
	return protocol.Digest("0123456789abcdef", job.Key())[:7]
}

func pinnedRequests(t *testing.T) map[string]Request {
	dir := t.TempDir()
	for name, data := range map[string]string{"a.txt": "a\r\n", "empty": "", "site/b": "\xff\xfeb\x00", "site/é/c d": "c", "site.txt": "d"} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Join(filepath.Dir(path), "hollow"), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(data), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	files := func(names ...string) Request {
		for i, name := range names {
			names[i] = filepath.Join(dir, name)
		}
		return Request{Line: "echo hi", Files: names}
	}
	script := func(name, text string, interpreter ...string) Request {
		return Request{ScriptName: name, Script: []byte(text), Interpreter: interpreter}
	}
	raw := func(name, text string) Request { return Request{ScriptName: name, Script: []byte(text), Raw: true} }
	return map[string]Request{
		"line":             {Line: "echo hi"},
		"line, not ASCII":  {Line: "echo é😀"},
		"line, CRLF":       {Line: "echo a\r\necho b"},
		"line, raw":        {Line: "echo a\r\necho b", Raw: true},
		"line, #!":         {Line: "#!/bin/bash\necho hi"},
		"line, args":       {Line: "echo hi", Args: []string{"a"}},
		"line, cmd":        {Line: "ver", Interpreter: []string{"cmd", "/c"}},
		"line, pwsh":       {Line: "echo hi", Interpreter: []string{"pwsh"}},
		"line, python":     {Line: "print(1)", Interpreter: []string{"python", "-u"}},
		"line, cwd, login": {Line: "echo hi", Cwd: "work", Login: true},
		"line, every limit": {
			Line: "echo hi", TimeLimit: time.Hour, Heartbeat: time.Second, Settle: time.Second, StartTimeout: time.Hour,
			Ready: "port:80", IfRunning: Queue, Once: true, Group: "g", Slots: 2,
		},
		"program":             {Program: "/opt/install"},
		"program, Windows":    {Program: `C:\Program Files\setup.exe`},
		"program, args":       {Program: "setup", Args: []string{"a b", "", "é", `"'$%`}},
		"program, python":     {Program: "a.py", Interpreter: []string{"python", "-u"}},
		"env":                 {Line: "echo hi", Env: []string{"A=1"}},
		"env, several":        {Line: "echo hi", Env: []string{"b=é=\n", "Z=1", "A=", "_C= ", "Z=2"}},
		"file":                files("a.txt"),
		"files, out of order": files("empty", "a.txt", "empty"),
		"folder":              files("site", "site.txt"),
		"folder, empty":       files("hollow"),
		"script, args":        {ScriptName: "a.ps1", Script: []byte("echo hi\n"), Args: []string{"-Name", "a b"}},
		"script, no name":     script("", "echo hi\n"),
		"script, in a folder": script(`dir\A.PS1`, "echo é\n"),
		"script, own path":    script("a", "echo $0\n"),
		"script, #!":          script("a", "#! /bin/bash -e -u\r\necho hi\r\n"),
		"script, env -S":      script("a", "#!/usr/bin/env -S a 'b c'\n"),
		"script, #! pwsh":     script("a", "#!/usr/bin/env pwsh\necho é\n"),
		"script, bash":        script("a.sh", "echo hi\r\n", "bash", "-x"),
		"script, python":      script("a.py", "\ufeffprint('é')\r\n", "python"),
		"script, cmd":         script("a.txt", "echo hi\n", "cmd.exe", "/C"),
		"script, cmd /v":      script("a.txt", "echo hi\n", "cmd", "/v:on", "/c"),
		"script, powershell":  script("a.txt", "echo é\n", "powershell"),
		"raw .sh":             raw("a.sh", "\ufeff#!/bin/bash\r\necho hi\r\n"),
		"raw .ps1":            raw("a.ps1", "echo é\r\n"),
		"raw .cmd":            raw("a.cmd", "\xff\xfea\x00\n\x00"),
	}
}

func pinnedScripts() map[string]string {
	const bom = "\ufeff"
	scripts := map[string]string{
		"ELF": "\x7fELF\x02\x00\r\n", "MZ": "MZ\x90\x00\r\n\n", "one byte": "a", "two NULs": "\x00\x00a\x00",
		"UTF-8 BOM alone": bom, "UTF-16LE BOM alone": "\xff\xfe", "UTF-16BE BOM alone": "\xfe\xff",
	}
	for ends, newlines := range map[string][3]string{
		"LF": {"\n", "\n", "\n"}, "CRLF": {"\r\n", "\r\n", "\r\n"}, "CR": {"\r", "\r", "\r"}, "mixed": {"\r\n", "\r", "\n"},
	} {
		ascii := "echo a" + newlines[0] + "echo b" + newlines[1] + "echo c" + newlines[2]
		text := ascii + "echo é日😀"
		add := func(name, script string) { scripts[name+", "+ends] = script }
		add("ASCII", ascii)
		add("UTF-8", text)
		add("UTF-8, BOM", bom+text)
		add("UTF-8, two BOMs", bom+bom+text)
		add("UTF-8, #!", bom+"#!/bin/bash"+newlines[0]+text)
		add("Latin-1", ascii+"echo \xe9")
		add("Latin-1, BOM", bom+ascii+"echo \xe9")
		add("NUL at the end", ascii+"\x00")
		add("NUL at the end, BOM", bom+ascii+"\x00")
		add("NUL in the first line", "echo \x00"+ascii)
		for name, order := range map[string]binary.AppendByteOrder{"LE": binary.LittleEndian, "BE": binary.BigEndian} {
			wide := func(text string, more ...uint16) string {
				var data []byte
				for _, unit := range slices.Concat(utf16.Encode([]rune(text)), more) {
					data = order.AppendUint16(data, unit)
				}
				return string(data)
			}
			add("UTF-16"+name+", two BOMs", wide(bom+bom+text))
			add("UTF-16"+name+", starts past Latin-1", wide("日"+text))
			add("UTF-16"+name+" after ASCII", ascii+ascii+wide(text))
			for mark, text := range map[string]string{name: text, name + ", BOM": bom + text} {
				add("UTF-16"+mark, wide(text))
				add("UTF-16"+mark+", odd length", wide(text)+"\n")
				add("UTF-16"+mark+", lone surrogates", wide(text, 0xd800, 'a', 0xdc00, 0xdc00, 'b', 0xd800))
				add("UTF-16"+mark+", NUL", wide(text, 0, 'a'))
				var utf32 []byte
				for _, r := range text {
					utf32 = order.AppendUint32(utf32, uint32(r))
				}
				add("UTF-32"+mark, string(utf32))
			}
		}
	}
	return scripts
}
