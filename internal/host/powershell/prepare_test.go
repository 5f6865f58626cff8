package powershell

import (
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/host/protocol"
	"github.com/castoff-cli/castoff/internal/test/settings"
)

func sent(name, text string, interpreter ...string) protocol.Job {
	return protocol.Job{Script: &protocol.File{Path: name, Data: []byte(text)}, Interpreter: interpreter}
}

func TestScriptsAreMended(t *testing.T) {
	raw := sent("a.cmd", "\ufeffa\n")
	raw.Raw = true
	for _, c := range []struct {
		job              protocol.Job
		name, text, note string
	}{
		{sent("a.ps1", "a\n"), "a.ps1", "a\n", ""},
		{sent("a.PS1", "é\n"), "a.PS1", "\ufeffé\n", ""},
		{sent("a.ps1", "\ufeffé"), "a.ps1", "\ufeffé", ""},
		{sent("a.ps1", "\xff\xfea\x00"), "a.ps1", "\xff\xfea\x00", ""},
		{sent("a.ps1", "a\x00\xe9\x00"), "a.ps1", "\ufeffaé", "UTF-16"},
		{sent("a.ps1", "\x00a\x00b"), "a.ps1", "ab", "UTF-16"},
		{sent("a.ps1", "caf\xe9"), "a.ps1", "caf\xe9", "code page"},
		{sent("a.cmd", "a\r\n"), "a.cmd", "a\r\n", ""},
		{sent("a.cmd", "a\r\nb\n"), "a.cmd", "a\r\nb\r\n", "CRLF"},
		{sent("a.bat", "\ufeffé"), "a.bat", "é", "byte order mark"},
		{sent("a.bat", "\xfe\xff\x00a"), "a.bat", "a", "UTF-16"},
		{raw, "a.cmd", "\ufeffa\n", ""},
		{sent("script", "a"), "script.ps1", "a", ""},
		{sent("tool", "MZ\x00\x00\n"), "tool.exe", "MZ\x00\x00\n", ""},
		{sent("a.py", "é\n", "python"), "a.py", "é\n", ""},
		{sent("a.txt", "a", `C:\x\pwsh.exe`), "a.txt.ps1", "a", ""},
		{protocol.Job{Line: "print(1)", Interpreter: []string{"python", "-u"}}, "line", "print(1)\n", ""},
		{protocol.Job{Line: "ver", Interpreter: []string{"cmd", "/c"}}, "line.cmd", "ver\r\n", ""},
	} {
		var before protocol.File
		if c.job.Script != nil {
			before = protocol.File{Path: c.job.Script.Path, Data: []byte(string(c.job.Script.Data))}
		}
		job, notes, err := Prepare(c.job)
		if err != nil {
			t.Fatalf("%s: %v", c.name, err)
		}
		note := strings.Join(append(notes, job.Warnings...), "; ")
		if job.Script.Path != c.name || string(job.Script.Data) != c.text || !strings.Contains(note, c.note) || (note == "") != (c.note == "") {
			t.Errorf("got %s, %q, %q; want %s, %q, %q", job.Script.Path, job.Script.Data, note, c.name, c.text, c.note)
		}
		if given := c.job.Script; given != nil && (given.Path != before.Path || string(given.Data) != string(before.Data)) {
			t.Errorf("%s: the caller's script was changed", c.name)
		}
	}
}

func TestWhatWindowsCannotReceive(t *testing.T) {
	files := func(paths ...string) (job protocol.Job) {
		for _, path := range paths {
			job.Files = append(job.Files, protocol.File{Path: path})
		}
		return job
	}
	args := func(program string, args ...string) protocol.Job { return protocol.Job{Program: program, Args: args} }
	for _, c := range []struct {
		job  protocol.Job
		want string // Empty if the job is fine.
	}{
		{sent("a.sh", "echo"), "--interpreter"},
		{sent("install", "#!/bin/sh\n"), "--interpreter"},
		{sent("nul.ps1", ""), "device"},
		{files("d", "d/COM1.txt"), "device"},
		{files("a:b"), `":"`},
		{files(`..\a`), `"\\"`},
		{files("a."), "dot"},
		{files("d", "d/É", "d/é"), "the same file"},
		{files(strings.Repeat("a", 256)), "255"},
		{files("console", "null.txt", ".hidden", "a b"), ""},
		{args("a.CMD", "a\nb"), "newline"},
		{args("a.exe", "a\nb"), ""},
		{args("a.bat", strings.Repeat("a", 8192)), "8,191"},
		{args("a.exe", strings.Repeat("é", 32000)), ""},
		{args("a.exe", strings.Repeat("😀", 16400)), "32,767"},
		{args("a.exe", "\xff"), "UTF-8"},
		{protocol.Job{Env: []protocol.Variable{{Name: "PATH"}, {Name: "Path"}}}, "the same variable"},
		{protocol.Job{Env: []protocol.Variable{{Name: "A", Value: strings.Repeat("a", 32767)}}}, "32,767"},
		{protocol.Job{Settings: settings.With(map[string]string{"detach": "wmi", "system": "1"})}, "scheduled task"},
	} {
		_, _, err := Prepare(c.job)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("got the error %.200v, want %q", err, c.want)
		}
	}
}

func TestTimeoutIsWarnedOf(t *testing.T) {
	for line, want := range map[string]bool{
		"timeout /t 5 /nobreak >nul": true, "@TIMEOUT 5": true, "if errorlevel 1 timeout.exe /T 1": true, "echo a & timeout 1": true,
		`%SystemRoot%\System32\timeout /nobreak /t 1`: true, "for %%a in (1) do timeout 1": true,
		"rem timeout /t 5": false, "curl --connect-timeout 5 x": false, "echo timeout 5": false, "start /wait timeout /t 5": false, "set timeout=5": false,
	} {
		for _, job := range []protocol.Job{sent("a.cmd", "echo\r\n"+line+"\r\n"), {Line: line}} {
			if got, _, err := Prepare(job); err != nil || strings.Contains(strings.Join(got.Warnings, ""), "timeout.exe") != want {
				t.Errorf("%q gave %q, %v", line, got.Warnings, err)
			}
		}
	}
}
