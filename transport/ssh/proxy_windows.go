package ssh

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

var ntResumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")

// startContained starts a command line whose processes cannot outlive this
// one: they are in a job object that ends with its last handle. As with
// Windows' own ssh, no shell reads the line.
func (p *proxy) startContained(stdin, stdout, stderr *os.File) error {
	words, err := windows.DecomposeCommandLine(p.line)
	if err != nil || len(words) == 0 {
		return errors.New("it is not a command line")
	}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	cmd := exec.Command(words[0])
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Env = stdin, stdout, stderr, p.env
	// Suspended, so that it starts no child before it is in the job.
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: p.line, CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW}
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return errors.Join(err, windows.CloseHandle(job))
	}
	p.stop = func(<-chan struct{}) {
		_ = windows.CloseHandle(job)
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	var assignErr error
	err = cmd.Process.WithHandle(func(process uintptr) {
		if assignErr = windows.AssignProcessToJobObject(job, windows.Handle(process)); assignErr == nil {
			if status, _, _ := ntResumeProcess.Call(process); status != 0 {
				assignErr = windows.NTStatus(status)
			}
		}
	})
	if err = errors.Join(err, assignErr); err != nil {
		p.stop(nil)
		return err
	}
	return nil
}
