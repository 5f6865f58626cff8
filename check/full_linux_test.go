package check

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/castoff-cli/castoff/launcher"

	"github.com/castoff-cli/castoff/internal/test/host/need"
	"github.com/castoff-cli/castoff/internal/test/host/windows"
	"github.com/castoff-cli/castoff/internal/test/host/windows/wsman"
	"github.com/castoff-cli/castoff/scripts"
	"github.com/castoff-cli/castoff/transport/winrm"
)

// Wine has none of these faults, so they are put in front of the probes. The
// registry and CIM fail only once, as they may if a new login mends them.
var faultsOfWindows = map[string]string{
	"probe/probe.ps1": `$OutputEncoding = [Text.UTF8Encoding]::new($true)
		$calls = @{ Item = 0; Cim = 0 }
		function Start-Job { throw 'no job today' }
		function Get-Item { if (++$calls.Item -eq 2) { throw 'marked for deletion' } }
		function Get-CimInstance { if (++$calls.Cim -eq 2) { throw '0x800703FA' }; @{ Version = 10 } }
		$env:PROBE_TEXT = '???'` + "\n",
	"probe/daemon.cmd": "@exit /b\r\n",
	"probe/hold.cmd":   "@set USERPROFILE=C:\\Users\\tester\r\n",
}

func TestFullCheckFindsWhatIsBrokenOnWindows(t *testing.T) {
	need.Soak(t)
	probeSource = func(name string) string { return faultsOfWindows[name] + scripts.Source(name) }
	t.Cleanup(func() { probeSource = scripts.Source })
	s := windows.Open(t, windows.Options{Job: windows.BreakawayForbidden}).WinRM(t, wsman.Options{})
	dialer, err := winrm.New(winrm.Config{
		Host: "127.0.0.1", Port: s.Port, User: s.User, ConnectTimeout: time.Minute,
		Password: func(context.Context) (string, error) { return s.Password, nil },
	})
	if err != nil {
		t.Fatal(err)
	}
	host := &launcher.Host{Dialer: dialer}
	defer func() { _ = host.Close() }()

	report, err := Run(t.Context(), host, Options{Full: true, Away: time.Second})
	if err == nil || len(report.Probes) != len(windowsProbes) {
		t.Fatalf("got %+v, %v", report, err)
	}
	want := map[string]string{
		"logs": `failed "\u00e9\u20ac\u0436" arrived as "???"`, "system": "failed the payload does not have SYSTEM's",
		"pipe": "failed error: 74-6F-6B-65-6E-0D-0A arrived as EF-BB-BF", "start-job": "failed error: no job today",
		"hkcu": "failed error: marked for deletion", "cim": "failed error: 0x800703FA", "daemon": "failed since its payload ended",
		"output": "failed", "fetch": "failed", "stop": "not_tried", "start-process": "not_tried", "breakaway": "not_tried", "batch": "not_tried", "reboots": "not_tried",
	}
	for _, p := range report.Probes {
		prefix, listed := want[p.Name]
		if !listed {
			prefix = "ok"
		}
		if got := string(p.Result) + " " + p.Detail; !strings.HasPrefix(got, prefix) {
			t.Errorf("%s: got %s; want %s", p.Name, got, prefix)
		}
	}
}
