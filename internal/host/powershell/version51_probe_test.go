//go:build linux

package powershell_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
	"github.com/castoff-cli/castoff/internal/test/host/windows"
)

// alsoAllowed is for the scripts that are no part of the host program, and may use more than it does.
const alsoAllowed = "testdata/also-allowed-in-5.1.txt"

func TestOtherScriptsKeepToPowerShell51(t *testing.T) {
	t.Parallel()
	h := overSSH(t, windows.Options{})
	for _, pattern := range []string{"scripts/probe/*.ps1", ".github/*.ps1"} {
		files, _ := filepath.Glob(filepath.Join(sandbox.Checkout(t), pattern))
		if len(files) == 0 {
			t.Fatalf("nothing matches %s", pattern)
		}
		for _, file := range files {
			text := string(readFile(t, file))
			if strings.ContainsFunc(text, func(r rune) bool { return r > '~' }) {
				t.Errorf("%s is not ASCII", file)
			}
			h.write(`scripts\`+filepath.Base(file), text)
		}
	}
	h.write("surface.ps1", string(readFile(t, "testdata/surface.ps1")))
	stdout, stderr, code := h.Run(t, "powershell.exe -NoProfile -File surface.ps1 scripts")
	if code != 0 {
		t.Fatalf("exit code %d: %s", code, stderr)
	}

	common, more, used := allowed(t), readList(t, alsoAllowed), map[string]bool{}
	for line := range strings.Lines(stdout) {
		file, use, _ := strings.Cut(strings.TrimSpace(line), " ")
		if used[use] = true; !common[use] && !more[use] {
			t.Errorf("%s uses what is on neither list: %s", file, use)
		}
	}
	for use := range more {
		if !used[use] {
			t.Errorf("nothing uses this entry of %s: %s", alsoAllowed, use)
		}
	}
}
