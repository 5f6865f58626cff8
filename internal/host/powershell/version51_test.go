//go:build linux

package powershell_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
	"github.com/castoff-cli/castoff/internal/test/host/windows"
)

// only7 is what works in PowerShell 7 and not in 5.1. The check has to catch each.
var only7 = []string{
	`$true ? 1 : 2`, `$null ?? 1`, `$x ??= 1`, `${x}?.Length`, `${x}?[0]`, `exit 1 && exit 2`, `$IsWindows`, "\"`e[0m\"", "\"`u{41}\"", `1u`,
	`Get-Uptime`, `Set-Content x -Encoding utf8NoBOM`, `Join-Path a b c`, `Set-Location -Path x -Bogus`, `function f { clean { } }`,
	`[IO.File]::Move('a', 'b', $true)`, `$x = 1; $x.Kill($true)`, `$x = 1; $x.ArgumentList`, `[Convert]::ToHexString(1)`, `[Text.Encoding]::Latin1`, `if (`,
	`function f([IntPtr]$p) { }; f -1`, `function g { }; g [IntPtr]::Zero`, `[IntPtr]'1'`,
}

func allowed(t *testing.T) map[string]bool { return readList(t, "testdata/allowed-in-5.1.txt") }

func readList(t *testing.T, path string) map[string]bool {
	list := map[string]bool{}
	for line := range strings.Lines(string(readFile(t, path))) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			list[line] = true
		}
	}
	return list
}

// Windows PowerShell 5.1 cannot run here, so the scripts are held to a list of
// what it is known to have.
func TestScriptsKeepToPowerShell51(t *testing.T) {
	t.Parallel()
	h := overSSH(t, windows.Options{})
	files, err := filepath.Glob(filepath.Join(sandbox.Checkout(t), "scripts", "powershell", "*", "*.ps1"))
	must(t, err)
	deeper, err := filepath.Glob(filepath.Join(sandbox.Checkout(t), "scripts", "powershell", "*", "*", "*.ps1"))
	must(t, err)
	for _, file := range append(files, deeper...) {
		h.write(`scripts\`+filepath.Base(filepath.Dir(file))+"-"+filepath.Base(file), string(readFile(t, file)))
	}
	for i, text := range only7 {
		h.write(fmt.Sprintf(`scripts\planted%d`, i), text)
	}
	h.write("surface.ps1", string(readFile(t, "testdata/surface.ps1")))
	stdout, stderr, code := h.Run(t, "powershell.exe -NoProfile -File surface.ps1 scripts")
	if code != 0 {
		t.Fatalf("exit code %d: %s", code, stderr)
	}

	list, used, caught := allowed(t), map[string]bool{}, map[string]bool{}
	for line := range strings.Lines(stdout) {
		file, use, _ := strings.Cut(strings.TrimSpace(line), " ")
		if strings.HasPrefix(file, "planted") {
			caught[file] = caught[file] || !list[use]
		} else if used[use] = true; !list[use] {
			t.Errorf("%s uses what is not on the list: %s", file, use)
		}
	}
	for i, text := range only7 {
		if !caught[fmt.Sprint("planted", i)] {
			t.Errorf("the check lets this through: %s", text)
		}
	}
	for use := range list {
		if !used[use] {
			t.Errorf("nothing uses this entry of the list: %s", use)
		}
	}
}

func TestAllowedCommandsAreIn51(t *testing.T) {
	path, ok := referenceData(t, "powershell-5.1-commands.json")
	if !ok {
		return
	}
	var reference struct {
		Modules []struct{ ExportedCommands json.RawMessage }
	}
	data, err := os.ReadFile(path)
	must(t, err)
	must(t, json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &reference))
	known := map[string]bool{}
	parameter := regexp.MustCompile(`-\w+`)
	for _, module := range reference.Modules {
		// A module with one command has no list, and is of no interest here.
		var commands []struct{ Name, ParameterSets string }
		if bytes.HasPrefix(module.ExportedCommands, []byte("[")) {
			must(t, json.Unmarshal(module.ExportedCommands, &commands))
		}
		for _, command := range commands {
			known["command "+command.Name] = true
			for _, name := range parameter.FindAllString(command.ParameterSets, -1) {
				known["command "+command.Name+" "+name] = true
			}
		}
	}
	// The reference leaves out the parameters that every cmdlet has.
	list := allowed(t)
	maps.Copy(list, readList(t, alsoAllowed))
	for use := range list {
		use = strings.TrimSuffix(strings.Replace(use, `Microsoft.PowerShell.Utility\`, "", 1), " -ErrorAction")
		if strings.HasPrefix(use, "command ") && !known[use] {
			t.Errorf("PowerShell 5.1 has no %s", use)
		}
	}
}
