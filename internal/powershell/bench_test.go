//go:build linux

package powershell_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/castoff-cli/castoff/internal/testhost/sandbox"
	"github.com/castoff-cli/castoff/internal/testhost/windows"
	"github.com/castoff-cli/castoff/launcher"
)

// BenchmarkLaunch measures a confirmed launch of a PowerShell script over SSH,
// in units of a bare PowerShell start over SSH. The two take turns.
func BenchmarkLaunch(b *testing.B) {
	h := overSSH(b, windows.Options{})
	const bareLine = "powershell.exe -NoProfile -NonInteractive -Command exit"
	h.Run(b, bareLine)
	var bare, launch time.Duration
	for i := 0; b.Loop(); i++ {
		began := time.Now()
		h.Run(b, bareLine)
		bare += time.Since(began)

		name := fmt.Sprint("job", i)
		began = time.Now()
		h.start(launcher.Request{ScriptName: name + ".ps1", Script: []byte(`[IO.File]::WriteAllText("$env:USERPROFILE\$env:CASTOFF_NAME", 'ran')`)})
		launch += time.Since(began)
		sandbox.Until(b, "the job to run and end", func() bool { return h.read(name) == "ran" && h.processes("powershell") == 0 })
	}
	b.ReportMetric(float64(launch.Nanoseconds())/float64(b.N), "ns/op")
	b.ReportMetric(float64(launch)/float64(bare), "bare-starts/op")
}
