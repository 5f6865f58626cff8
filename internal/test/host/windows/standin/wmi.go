//go:build windows

package main

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"

	"golang.org/x/sys/windows"

	"github.com/castoff-cli/castoff/internal/test/host/windows/control"
)

// wmi serves the CimCmdlets stand-in. Its argument is a WMICall, as JSON in base64.
func wmi(args []string) error {
	if len(args) != 1 {
		return errors.New("usage: wmiprvse CALL")
	}
	text, err := base64.StdEncoding.DecodeString(args[0])
	if err != nil {
		return err
	}
	var c call
	if err := json.Unmarshal(text, &c.WMI); err != nil {
		return err
	}
	return c.send()
}

// createProcess answers with the ReturnValue and the ProcessId.
func (l *login) createProcess(c control.WMICall) string {
	l.mu.Lock()
	l.wmi = append(l.wmi, c)
	l.mu.Unlock()

	p := launch{line: c.CommandLine, dir: c.CurrentDirectory, env: l.environment(l.profile, control.User)}
	p.flags = c.CreateFlags &^ windows.CREATE_BREAKAWAY_FROM_JOB
	if len(c.EnvironmentVariables) > 0 {
		p.env = append([]string{control.LoginVariable + "=" + l.id}, c.EnvironmentVariables...)
	}
	var pid atomic.Uint32
	pid.Store(0xfffffc) // what a call that starts nothing reports
	err := l.under(func(f control.Faults) control.Fault { return f.WMI }, func() error {
		// The provider host's job holds the process, unless it asks to leave.
		id, err := p.startAsService(c.CreateFlags&windows.CREATE_BREAKAWAY_FROM_JOB == 0)
		pid.Store(id)
		return err
	})
	switch {
	case errors.Is(err, errDenied):
		return "2 0"
	case err != nil:
		return "9 0"
	}
	return fmt.Sprint("0 ", pid.Load())
}

// startAsService can put the process in a job that refuses breakaway and kills nothing.
func (l launch) startAsService(inJob bool) (pid uint32, err error) {
	if l.dir == "" {
		l.dir = system32
	}
	if inJob {
		if l.jobs, err = newJobs(0); err != nil {
			return 0, err
		}
	}
	process, pid, err := l.start()
	if err != nil {
		closeAll(l.jobs...)
		return 0, err
	}
	go func() {
		code := wait(process)
		closeAll(l.jobs...)
		if l.ended != nil {
			l.ended(code)
		}
	}()
	return pid, nil
}
