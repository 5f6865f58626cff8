//go:build linux

package powershell_test

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/castoff-cli/castoff/internal/test/host/windows"
	"github.com/castoff-cli/castoff/launcher"
)

func script(text string, args ...string) launcher.Request {
	return launcher.Request{ScriptName: "job.ps1", Script: []byte(text), Args: args}
}

func TestExitCodes(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		request launcher.Request
		code    int64
		log     string
	}{
		"throw":               {script("'before'; throw 'boom'"), 1, "boom"},
		"syntax error":        {script("'before'; if ("), 1, "job.ps1"},
		"exit":                {script("No-SuchCommand; [pscustomobject]@{Column='cell'}; exit 7"), 7, "cell"},
		"last native command": {script("cmd.exe /c exit -1073741819"), -1073741819, ""},
		"last statement":      {launcher.Request{ScriptName: "job.ps1", Script: []byte("'before'\nCopy-Item missing there\n"), Raw: true}, 1, "missing"},
		"line that fails":     {launcher.Request{Name: "job", Line: "cmd.exe /c exit 0; No-SuchCommand # comment"}, 1, "No-SuchCommand"},
		"batch file":          {launcher.Request{ScriptName: "job.bat", Script: []byte("\ufeff@goto end\n@exit /b 1\n:end\n@echo done\n@exit /b 300\n")}, 300, "done"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run, log := overSSH(t, windows.Options{}).finish(c.request)
			if run.State != launcher.Failed || *run.ExitCode != c.code || !strings.Contains(log, c.log) || strings.Contains(log, "CLIXML") {
				t.Errorf("%s with code %d, want failed with %d and %q in the log:\n%s", run.State, *run.ExitCode, c.code, c.log, log)
			}
		})
	}
}

// Each encoding also takes another way in.
func TestEncodingsAndWaysIn(t *testing.T) {
	t.Parallel()
	const said = `"déjà vu" 'ß' 日本語 😀`
	text := strings.Repeat("# 'é' \"è\"\r\n", 16000) + "'" + strings.ReplaceAll(said, "'", "''") + "'"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	must(t, err)
	for name, c := range map[string]struct {
		text    string
		options windows.Options
	}{
		"UTF-8, PowerShell as the shell": {text, windows.Options{PowerShell: true, SpaceInProfile: true}},
		"UTF-8 with a mark, no SFTP":     {"\ufeff" + text, windows.Options{NoSFTP: true}},
		"UTF-16, cmd as the shell":       {wide, windows.Options{SpaceInProfile: true}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := overSSH(t, c.options)
			h.client.OS = ""
			if run, log := h.finish(script(c.text)); run.State != launcher.Succeeded || log != said+"\n" {
				t.Errorf("%s, with the log %q", run.State, log)
			}
			for _, line := range h.State(t).Commands {
				if len(line) > 5000 {
					t.Errorf("a command line has %d characters, too near the limit of 8,191", len(line))
				}
			}
		})
	}
}

func TestLargeScriptOverWinRM(t *testing.T) {
	t.Parallel()
	var text strings.Builder
	text.WriteString("[BitConverter]::ToString([Security.Cryptography.SHA256]::Create().ComputeHash([IO.File]::ReadAllBytes($PSCommandPath))) -replace '-'\n<#\n")
	for i := 0; text.Len() < 5<<20; i++ {
		fmt.Fprintf(&text, "%x\n", sha256.Sum256(fmt.Append(nil, i)))
	}
	text.WriteString("#>\n")
	_, log := overWinRM(t, windows.Options{}).finish(script(text.String()))
	if want := fmt.Sprintf("%X\n", sha256.Sum256([]byte(text.String()))); log != want {
		t.Errorf("the script's hash on the host is %q, want %q", log, want)
	}
}

// words are the known traps, then count seeded draws from an alphabet of troublemakers.
func words(count int, without string) []string {
	all := []string{"", "#x", "a b", "$(id)", "%PATH%", `"`, `\`, "a\nb", "é", `a b\`, `\"`, "-x", "-a:b", "--", "--%", "-?", "!PATH!", "a&b", "^", "’", "@args", "1e3", "007", "$true"}
	pieces := rapid.SampledFrom(slices.Concat(strings.Split("\"\"\\\\  '`$%!^&|<>(){}[];,=:-*?~@#\t\r\naZ0é日😀‘“", ""), []string{"%OS%", "$env:OS"}))
	for seed := range count {
		all = append(all, strings.Join(rapid.SliceOfN(pieces, 1, 8).Example(seed), ""))
	}
	return slices.DeleteFunc(all, func(word string) bool { return strings.ContainsAny(word, without) })
}

// These print each argument in hex: as PowerShell binds them, and as any other program reads them.
const (
	showWords = `foreach ($word in $words) { '=' + [BitConverter]::ToString([Text.Encoding]::UTF8.GetBytes($word)).Replace('-', '') }`
	showBound = `$words = $args; ` + showWords
	showArgv  = `$words = [Environment]::GetCommandLineArgs(); $words = $words[5..$words.Length]; ` + showWords
)

func wantWords(t *testing.T, log string, want []string) {
	t.Helper()
	lines := strings.Fields(log)
	if len(lines) != len(want) {
		t.Errorf("%d words arrived, want %d:\n%.2000s", len(lines), len(want), log)
	}
	for i := range min(len(lines), len(want)) {
		if got, _ := hex.DecodeString(lines[i][1:]); string(got) != want[i] {
			t.Fatalf("word %d arrived as %q, want %q", i, got, want[i])
		}
	}
}

func TestArgumentsOfAScript(t *testing.T) {
	t.Parallel()
	want := words(400, "")
	_, log := overSSH(t, windows.Options{}).finish(script(showBound, want...))
	wantWords(t, log, want)
}

func TestArgumentsOfAProgram(t *testing.T) {
	t.Parallel()
	h := overSSH(t, windows.Options{})
	h.write("show.ps1", showArgv)
	want := words(400, "")
	_, log := h.finish(launcher.Request{Program: "powershell", Args: append([]string{"-NoProfile", "-NonInteractive", "-File", "show.ps1"}, want...)})
	wantWords(t, log, want)
}

// A batch file cannot hold most of these in a variable, so it passes them on.
// A backslash before a closing quote is right for %~1, and so cannot also be for that.
func TestArgumentsOfABatchFile(t *testing.T) {
	t.Parallel()
	h := overSSH(t, windows.Options{SpaceInProfile: true})
	h.write("show.ps1", showArgv)
	want := slices.DeleteFunc(words(300, "\r\n"), func(word string) bool { return len(word) > 1 && strings.HasSuffix(word, `\`) })
	r := batch("job", "powershell.exe -NoProfile -NonInteractive -File show.ps1 %*")
	r.Args = want
	_, log := h.finish(r)
	wantWords(t, log, want)
}

// With a profile, a folder whose name is a wildcard, and an empty variable.
func TestNamedParametersAndLogin(t *testing.T) {
	t.Parallel()
	h := overSSH(t, windows.Options{})
	h.write(`a [b] 'c’\file`, "")
	h.client.Dir = `a [b] 'c’\jobs`
	r := script(`param([int]$Count, [string]$Text, [switch]$Force, [switch]$Quiet = $true)
		"$Count|$Text|$Force|$Quiet|$([IO.Path]::GetFileName($PWD))|$([Environment]::GetEnvironmentVariables().Contains('EMPTY'))|$ErrorActionPreference|$words"
		[Environment]::CommandLine.Contains('-NoProfile')`,
		"-Force", "-Text", "a; b", "-Count:3", "-Quiet:$false")
	r.Cwd, r.Login, r.Env = `~/a [b] 'c’`, true, []string{"EMPTY="}
	if _, log := h.finish(r); log != "3|a; b|True|False|a [b] 'c’|True|Continue|\nFalse\n" {
		t.Errorf("the log is %q", log)
	}
}
