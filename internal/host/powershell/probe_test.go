//go:build linux

package powershell_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/castoff-cli/castoff/check"
	"github.com/castoff-cli/castoff/internal/test/host/need"
	"github.com/castoff-cli/castoff/internal/test/host/windows"
	"github.com/castoff-cli/castoff/scripts"
)

// HKCU works once, and then fails as it does when WinRM has unloaded it.
func TestProbeKnowsWhoLosesTheRegistry(t *testing.T) {
	t.Parallel()
	h := overSSH(t, windows.Options{})
	probe, _, _ := strings.Cut(scripts.Source("probe/probe.ps1"), "[IO.File]::WriteAllText($env:CASTOFF_OUTPUT")
	h.write("probe.ps1", strings.Replace(probe, "$principal.IsInRole([Security.Principal.WindowsBuiltInRole]::Administrator)", "$args[0]", 1))
	h.write("files-back", "")
	said := h.play(`$env:PROBE_LIFE = 9; $env:CASTOFF_FILES = "$PWD\files"
		function Get-Item { if ($calls.Count++) { throw 'marked for deletion' } }
		function Get-CimInstance { @{ Version = 10 } }
		foreach ($login in @($false, $null), @($false, 'ssh'), @($true, $null)) {
			$calls = [pscustomobject]@{ Count = 0 }; $env:SSH_CONNECTION = $login[1]
			((.\probe.ps1 $login[0]) -match 'hkcu' -split ' ')[2]
		}`)
	if said != "not_tried\nfailed\nfailed\n" {
		t.Errorf("a standard user over WinRM and over SSH, and an administrator, got\n%s", said)
	}
}

func TestFullCheckRunsTheBootHook(t *testing.T) {
	t.Parallel()
	need.Soak(t)
	h := rebootable(overSSH(t, windows.Options{}))
	report, err := check.Run(t.Context(), h.client, check.Options{Full: true, Away: time.Second, StartTimeout: 3 * time.Minute})
	passed := slices.ContainsFunc(report.Probes, func(p check.Probe) bool { return p.Name == "reboots" && p.Result == check.ProbeOK })
	ran := slices.ContainsFunc(h.State(t).Tasks, func(task windows.Task) bool { return strings.Contains(task.XML, "BootTrigger") && task.Runs == 1 })
	if err != nil || !passed || !ran {
		t.Errorf("the hook ran: %v; the report is %+v, %v", ran, report, err)
	}
	h.leftNothing(0)
}
