//go:build linux

package examples

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
	"github.com/castoff-cli/castoff/internal/test/host/windows"
	"github.com/castoff-cli/castoff/internal/test/host/windows/wsman"
)

func TestWindowsLoopersAndInstaller(t *testing.T) {
	t.Parallel()
	d := deskWith(t, "terraform")
	machines := map[string]*windows.Login{
		"win-1": windows.Open(t, windows.Options{}),
		"win-2": windows.Open(t, windows.Options{SpaceInProfile: true}),
	}
	hosts := map[string]any{}
	for name, l := range machines {
		d.nameHost(name, l.Port, l.User, l.KeyFile, l.KnownHosts)
		hosts[name] = map[string]any{"address": "127.0.0.1", "port": l.Port}
		d.setVariables(map[string]any{"hosts": hosts, "user": l.User, "key_file": l.KeyFile})
	}

	s := findSection(t, page, "Windows")
	output := d.follow(s)
	sizes := map[string]int{}
	for _, l := range machines {
		contains(t, output, l.Address+": install succeeded")
		contains(t, read(t, filepath.Join(l.Home, "installed.txt")), "standard")
		for _, name := range []string{"looper1.txt", "looper2.txt"} {
			path := filepath.Join(l.Home, name)
			sizes[path] = len(read(t, path))
		}
	}
	d.run(s.commands[1].line + " && " + quietPlan)
	for path, size := range sizes {
		sandbox.Until(t, path+" to grow after the apply", func() bool { return len(read(t, path)) > size })
	}
}

func TestWinRMThroughLocalExec(t *testing.T) {
	t.Parallel()
	d := deskWith(t, "tofu")
	l := windows.Open(t, windows.Options{})
	service := l.WinRM(t, wsman.Options{})
	d.setVariables(map[string]any{"hosts": []string{"winrm://" + l.User + "@" + service.Address}, "password": l.Password, "edition": "full"})

	d.follow(findSection(t, page, "WinRM without a connection block"))
	contains(t, read(t, filepath.Join(l.Home, "installed.txt")), "full")
	contains(t, d.fail(apply+" -var edition=gold"), "install failed with exit code 1603")
}

// The first launcher fails, which also shows that those after it do not run.
func TestFailingLauncherOverTerraformsWinRM(t *testing.T) {
	t.Parallel()
	d := deskWith(t, "terraform")
	l := windows.Open(t, windows.Options{})
	service := l.WinRM(t, wsman.Options{Basic: true, AllowUnencrypted: true})
	d.setVariables(map[string]any{"hosts": map[string]any{"win-1": map[string]any{"address": "127.0.0.1"}}, "user": l.User, "key_file": l.KeyFile})
	d.override("windows", "start", fmt.Sprintf(`connection {
  type     = "winrm"
  host     = "127.0.0.1"
  port     = %d
  user     = %q
  password = %q
}
`, service.Port, l.User, l.Password))

	d.dir = filepath.Join(d.root, "examples/terraform/windows")
	d.run("castoff script --os windows -o install.cmd --ready log:installed install.ps1 -Edition gold")
	d.run("echo '@echo the next line ran' | tee looper1.cmd >looper2.cmd")
	output := d.fail(apply)
	contains(t, output, "exit code 1603", "| there is no gold edition")
	if strings.Contains(output, "the next line ran") {
		t.Error("the line after a failed launcher ran")
	}
}
