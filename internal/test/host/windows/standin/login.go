//go:build windows

package main

import (
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/castoff-cli/castoff/internal/test/host/windows/control"
)

// A login is one test's share of the host: a profile, a port, tasks and faults.
type login struct {
	id, profile string
	options     control.Options
	listener    net.Listener

	mu       sync.Mutex
	faults   control.Faults
	released chan struct{} // closed when the faults change
	closed   bool
	tasks    []control.Task
	wmi      []control.WMICall
	commands []string
	sockets  []net.Conn
	down     bool
	// goingDown is set while a shutdown is held back.
	goingDown bool
	shutdowns int

	boots atomic.Int32
}

func (l *login) environment(profile, user string) []string {
	own := []string{
		control.LoginVariable + "=" + l.id,
		control.BootVariable + "=" + strconv.Itoa(int(l.boots.Load())),
		"USERNAME=" + user,
		"USERPROFILE=" + profile,
		"HOMEPATH=" + profile[2:],
		"TEMP=" + tempFolder(profile),
		"TMP=" + tempFolder(profile),
	}
	return append(slices.DeleteFunc(os.Environ(), func(inherited string) bool {
		name, _, _ := strings.Cut(inherited, "=")
		_, replaced := lookup(own, name)
		return replaced
	}), own...)
}

func tempFolder(profile string) string { return profile + `\AppData\Local\Temp` }

func lookup(env []string, name string) (string, bool) {
	for _, variable := range env {
		if key, value, _ := strings.Cut(variable, "="); strings.EqualFold(key, name) {
			return value, true
		}
	}
	return "", false
}

func (l *login) setFaults(faults control.Faults) {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.released)
	l.faults, l.released = faults, make(chan struct{})
}

// under does work as the fault that pick chooses allows.
func (l *login) under(pick func(control.Faults) control.Fault, work func() error) error {
	l.mu.Lock()
	fault, released := pick(l.faults), l.released
	l.mu.Unlock()
	locked := func() error {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.closed {
			return errDenied
		}
		return work()
	}
	switch fault {
	case control.Fails:
		return errDenied
	case control.Idle:
		return nil
	case control.Hangs:
		<-released
	case control.Late:
		go func() {
			<-released
			_ = locked()
		}()
		return nil
	}
	return locked()
}

func (l *login) state() control.State {
	l.mu.Lock()
	defer l.mu.Unlock()
	return control.State{
		Login: l.id, Port: l.listener.Addr().(*net.TCPAddr).Port, Profile: l.profile, Boots: int(l.boots.Load()), Shutdowns: l.shutdowns,
		Tasks: slices.Clone(l.tasks), WMI: slices.Clone(l.wmi), Commands: slices.Clone(l.commands),
	}
}

func (l *login) processes() []control.Process {
	return processesWith(control.LoginVariable + "=" + l.id)
}

func (l *login) close() {
	_ = l.listener.Close()
	l.mu.Lock()
	l.closed = true
	l.mu.Unlock()
	l.setFaults(control.Faults{})
	l.endProcesses()
}

func (l *login) endProcesses() {
	// A process may start another while it is being ended.
	for range 100 {
		alive := l.processes()
		if len(alive) == 0 {
			return
		}
		for _, p := range alive {
			terminate(p.PID)
		}
	}
}
