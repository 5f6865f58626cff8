package windows_test

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
	"github.com/castoff-cli/castoff/internal/test/host/windows"
)

const taskXML = `<?xml version="1.0" encoding="UTF-16"?>
<Task xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task"><Actions><Exec>
<Command>C:\spawn.exe</Command><Arguments>beat é</Arguments><WorkingDirectory>%USERPROFILE%</WorkingDirectory>
</Exec></Actions></Task>`

func openWithTask(t *testing.T) *windows.Login {
	t.Helper()
	l := openWithSpawn(t, windows.Options{Job: windows.BreakawayForbidden})
	text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(taskXML)
	if err != nil {
		t.Fatal(err)
	}
	write(t, l.Home+"/task.xml", text)
	mustRun(t, l, "schtasks /Create /TN demo /XML task.xml")
	return l
}

func TestTaskOutlivesItsSessionAndItsDeletion(t *testing.T) {
	t.Parallel()
	l := openWithTask(t)
	if tasks := l.RegisteredTasks(t); len(tasks) != 1 || tasks[0].XML != taskXML {
		t.Errorf("registered: %+v", tasks)
	}
	mustRun(t, l, "schtasks /run /tn demo && schtasks /delete /tn demo /f")
	mustLive(t, l)
	if got := read(l.Home + "/job"); got != "true" || len(l.RegisteredTasks(t)) != 0 {
		t.Errorf("in a job: %s; registered: %v", got, l.RegisteredTasks(t))
	}
	write(t, l.Home+"/task.xml", strings.Replace(taskXML, "UTF-16", "UTF-8", 1))
	for line, want := range map[string]string{
		"schtasks /query /tn demo":                "cannot find",
		"schtasks /create /tn demo /xml task.xml": "switch the encoding",
		"schtasks /create /tn demo /tr cmd":       "does not model",
	} {
		if _, stderr, code := l.Run(t, line); code != 1 || !strings.Contains(stderr, want) {
			t.Errorf("%s gave %d, %q", line, code, stderr)
		}
	}
}

func TestTaskFaults(t *testing.T) {
	t.Parallel()
	l := openWithTask(t)
	l.SetFaults(t, windows.Faults{TaskRun: windows.Fails})
	if _, stderr, code := l.Run(t, "schtasks /run /tn demo"); code != 1 || !strings.Contains(stderr, "denied") {
		t.Errorf("a failing run gave %d, %q", code, stderr)
	}
	for _, faults := range []windows.Faults{{TaskRun: windows.Idle}, {TaskRun: windows.Late}} {
		l.SetFaults(t, faults)
		if mustRun(t, l, "schtasks /run /tn demo"); beating(t, l) {
			t.Errorf("the task started at once under %+v", faults)
		}
	}
	l.SetFaults(t, windows.Faults{})
	mustLive(t, l)
}

func TestWMI(t *testing.T) {
	t.Parallel()
	l := openWithSpawn(t, windows.Options{Job: windows.BreakawayForbidden})
	write(t, l.Home+"/wmi.ps1", `
$startup = New-CimInstance Win32_ProcessStartup -ClientOnly -Property @{ CreateFlags = [uint32]0x01000000 }
$arguments = @{ CommandLine = 'C:\spawn.exe beat'; CurrentDirectory = $env:USERPROFILE; ProcessStartupInformation = $startup }
(Invoke-CimMethod -ClassName Win32_Process -MethodName Create -Arguments $arguments).ReturnValue`)
	const line = "powershell -NoProfile -NonInteractive -File wmi.ps1"
	l.SetFaults(t, windows.Faults{WMI: windows.Fails})
	if got := mustRun(t, l, line); got != "2" || beating(t, l) {
		t.Errorf("a denied call returned %q", got)
	}

	l.SetFaults(t, windows.Faults{WMI: windows.Hangs})
	client, err := l.Dial()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = client.Close() }()
	session, err := client.NewSession()
	if err != nil {
		t.Fatal(err)
	}
	var stdout strings.Builder
	session.Stdout = &stdout
	if err := session.Start(line); err != nil {
		t.Fatal(err)
	}
	sandbox.Until(t, "the second call", func() bool { return len(l.State(t).WMI) == 2 })
	if beating(t, l) {
		t.Error("the process started while the call was hanging")
	}
	l.SetFaults(t, windows.Faults{})
	if err := session.Wait(); err != nil || stdout.String() != "0\r\n" {
		t.Fatalf("the call returned %q, %v", stdout.String(), err)
	}
	if mustLive(t, l); read(l.Home+"/job") != "false" {
		t.Error("the process did not leave the provider's job")
	}
}
