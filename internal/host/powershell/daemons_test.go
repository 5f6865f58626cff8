//go:build linux

package powershell_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
	"github.com/castoff-cli/castoff/internal/test/host/windows"
	"github.com/castoff-cli/castoff/launcher"
)

// The daemon has inherited the log, and has one of the results open.
func TestRemovingARunWhoseDaemonHoldsItsFiles(t *testing.T) {
	t.Parallel()
	h := overWinRM(t, windows.Options{})
	var warnings []string
	h.client.OnWarning = func(text string) { warnings = append(warnings, text) }
	h.write("daemon.ps1", `$held = [IO.File]::Open("$env:CASTOFF_RESULTS\held", 'Create', 'Write', 'Read')
		while (-not [IO.File]::Exists("$PWD\end")) { 'tick'; [IO.File]::AppendAllText("$PWD\ticks", '.'); [Threading.Thread]::Sleep(100) }`)
	run, _ := h.finish(batch("job", `echo free>"%CASTOFF_RESULTS%\free"`+"\r\nstart /b powershell.exe -NoProfile -File daemon.ps1"))
	h.keepsGrowing("ticks")

	must(t, h.client.Remove(t.Context(), launcher.Ref{Name: "job"}))
	folder := filepath.Dir(h.path(run.LogPath))
	top, _ := filepath.Glob(folder + "/*")
	results, _ := filepath.Glob(folder + "/results/*")
	if len(top) != 1 || len(results) != 1 || len(warnings) != 1 || !strings.Contains(warnings[0], run.ID) {
		t.Errorf("rm has left %q and %q, with the warnings %q", top, results, warnings)
	}
	h.keepsGrowing("ticks")
	h.write("end", "")
	sandbox.Until(t, "the rest to go with the daemon", func() bool {
		_, err := os.Stat(folder)
		return err != nil
	})
}

// With an interpreter, a script whose name lacks the job's runs from a copy.
func TestFilesAreBesideACopyOfTheScript(t *testing.T) {
	t.Parallel()
	h := overWinRM(t, windows.Options{})
	app := t.TempDir()
	must(t, os.Mkdir(app+"/lib", 0o755))
	must(t, os.WriteFile(app+"/lib/util.txt", []byte("util\r\n"), 0o644))
	r := batch(app+"/main", "echo %~dp0\r\n"+`type "%~dp0lib\util.txt"`+"\r\n"+`type "%~dp0util.txt"`)
	r.Name, r.Files, r.Interpreter = "deploy", []string{app + "/lib/util.txt"}, []string{"cmd", "/d", "/c"}
	if run, log := h.finish(r); !strings.HasSuffix(log, run.ID+"\\\nutil\nutil\n") {
		t.Errorf("the log is %q", log)
	}
}

func TestPortOfAnIPv6Address(t *testing.T) {
	t.Parallel()
	h := overWinRM(t, windows.Options{})
	port := sandbox.FreePort(t)
	r := script(fmt.Sprintf(`$listener = [Net.Sockets.TcpListener]::new([Net.IPAddress]'::1', %d); $listener.Start(); Start-Sleep 600`, port))
	r.Name, r.Ready = "server", fmt.Sprint("port:[::1]:", port)
	h.start(r)
	for address, want := range map[string]string{"[0::1]:": "refuse", "": "refuse", "127.0.0.1:": "start"} {
		r.Name, r.Ready = "other", fmt.Sprint("port:", address, port)
		if p, err := h.client.DryRun(t.Context(), plan(t, r)); p.Would != want {
			t.Errorf("with %s a launch would %s (%v), want %s", r.Ready, p.Would, err, want)
		}
	}
}
