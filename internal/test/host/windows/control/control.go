// Package control holds the messages between a test and the server inside its
// Windows host. They travel as JSON in global SSH requests.
package control

// User is the account's name on every host.
const User = "tester"

// ShellUser logs in to act as one WinRM shell: all commands of its connection
// share a job object, which lasts until [EndShell].
const ShellUser = "winrs"

// BootVariable holds the number of a login's reboots, in each of its processes. Wine has
// one time of boot for all logins, so a test has the host program add this to it.
const BootVariable = "TESTHOST_BOOT"

// LoginVariable tells the stand-ins, and the census, whose a process is.
const LoginVariable = "TESTHOST_LOGIN"

// BootedKey is the key of HKLM that Windows makes for its logon screen. Wine has one
// registry, so each login has a subkey, and a test has the host program look for that.
const BootedKey = `SOFTWARE\Microsoft\Windows NT\CurrentVersion\Winlogon\AutoLogonChecked`

// Folder holds the server's keys and password.
const Folder = `C:\testhost`

// The names of the requests. Each carries a [Request], and is answered with a [State].
const (
	Open      = "open"
	SetFaults = "set-faults"
	Look      = "look"
	Close     = "close"
	EndShell  = "end-shell"
	Reboot    = "reboot"
)

// Job says which job objects hold a session's processes.
type Job int

// The kinds of session.
const (
	// BreakawayAllowed is one kill-on-close job that a child may ask to leave.
	BreakawayAllowed Job = iota
	// BreakawayForbidden makes CreateProcess refuse that request with error 5.
	BreakawayForbidden
	// OuterJob grants the request, but a second kill-on-close job keeps the child.
	OuterJob
	// NoJob is like a console that someone opened by hand.
	NoJob
)

// Options describe a login. The zero value is a stock host.
type Options struct {
	Job Job
	// PowerShell makes it the SSH server's default shell, in place of cmd.exe.
	PowerShell bool
	// SpaceInProfile puts a space in %USERPROFILE% and %TEMP%.
	SpaceInProfile bool
	// NoSFTP makes the SSH server refuse the subsystem.
	NoSFTP bool
}

// A Fault is a way for a stand-in to misbehave.
type Fault int

// The faults. Hangs and Late last until the faults are set again.
const (
	Works Fault = iota
	// Fails denies access.
	Fails
	// Idle reports success and does nothing.
	Idle
	// Hangs blocks the call, then does the work.
	Hangs
	// Late reports success at once, and does the work afterwards.
	Late
)

// Faults has a fault for each call to a stand-in.
type Faults struct {
	TaskCreate, TaskRun, TaskDelete, WMI Fault
	// Shutdown is shutdown.exe's. While a Late one is held back, as updates hold
	// it, programs still run and the next request fails with 1115.
	Shutdown Fault
	// Boot is that of the tasks that a boot triggers.
	Boot Fault
	// Updates is for the time from a boot until the logon screen, which [BootedKey] shows.
	Updates Fault
	// Logons is how many starts of a task fail from now on, as its account cannot log on.
	Logons int
}

// A Request is about one login.
type Request struct {
	Login   string
	Options Options
	Faults  Faults
}

// State is what the host knows of a login.
type State struct {
	Login   string
	Port    int
	Profile string
	// Boots counts the login's reboots.
	Boots int
	// Shutdowns counts the calls of shutdown.exe.
	Shutdowns int
	// Tasks are all that were ever registered, in order.
	Tasks []Task
	// WMI are all calls to Win32_Process.Create, in order.
	WMI []WMICall
	// Commands are the lines that SSH and WinRM were asked to run, in order.
	Commands []string
	// Processes are those alive now, however they were started.
	Processes []Process
}

// A Task is a scheduled task.
type Task struct {
	Name string
	// XML is the definition, converted to UTF-8. Its declaration is unchanged.
	XML string
	// RunAs is the value of /RU.
	RunAs   string
	Runs    int
	Deleted bool
	// Result is the last exit code, or the scheduler's status until there is one.
	Result uint32
}

// A WMICall holds the arguments of Win32_Process.Create.
type WMICall struct {
	CommandLine          string
	CurrentDirectory     string
	CreateFlags          uint32
	EnvironmentVariables []string
}

// A Process is known by its Windows process id.
type Process struct {
	PID         uint32
	CommandLine string
}
