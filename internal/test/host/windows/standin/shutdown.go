//go:build windows

package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"regexp"
	"strings"

	"golang.org/x/sys/windows/registry"

	"github.com/castoff-cli/castoff/internal/test/host/windows/control"
)

const restart = "/r"

const errGoingDown = message("A system shutdown is in progress.")

var restartNow = regexp.MustCompile(`^/r /t 0( /f)?( /d p:\d+:\d+( /c .{1,511})?)?$`)

// shutdown reboots only the login that calls it. Like Windows', it exits with the number of its error.
func shutdown(args []string) error {
	if !restartNow.MatchString(strings.Join(args, " ")) {
		return fmt.Errorf("the shutdown stand-in does not model %q", args)
	}
	err := call{Verb: restart}.send()
	for refusal, code := range map[error]int{errDenied: 5, errGoingDown: 1115} {
		if errors.Is(err, refusal) {
			fmt.Fprintf(os.Stderr, "%v(%d)\r\n", err, code)
			os.Exit(code)
		}
	}
	return err
}

func (l *login) requestReboot() error {
	l.mu.Lock()
	begun := l.goingDown
	l.goingDown = begun || l.faults.Shutdown == control.Late
	l.shutdowns++
	l.mu.Unlock()
	if begun {
		return errGoingDown
	}
	return l.under(func(f control.Faults) control.Fault { return f.Shutdown }, func() error {
		if l.down {
			return errGoingDown
		}
		l.down = true
		go l.reboot()
		return nil
	})
}

// reboot ends the login's connections and processes without warning, and fires its boot triggers.
func (l *login) reboot() {
	l.mu.Lock()
	l.down = true
	for _, socket := range l.sockets {
		_ = socket.Close()
	}
	l.sockets = nil
	l.mu.Unlock()
	l.endProcesses()
	booted := control.BootedKey + `\` + l.id
	_ = registry.DeleteKey(registry.LOCAL_MACHINE, booted)
	l.boots.Add(1)
	l.mu.Lock()
	l.down, l.goingDown = false, false
	l.mu.Unlock()
	_ = l.under(func(f control.Faults) control.Fault { return f.Updates }, func() error {
		key, _, err := registry.CreateKey(registry.LOCAL_MACHINE, booted, registry.READ)
		return errors.Join(err, key.Close())
	})
	for _, t := range l.state().Tasks {
		if d, err := parseTask(t.XML); err == nil && d.AtBoot && !t.Deleted {
			l.mu.Lock()
			starts := 1
			// A trigger that repeats outlasts the logons that fail. The minutes between are left out.
			if d.Repeat != "" {
				starts += l.faults.Logons
			}
			l.mu.Unlock()
			for range starts {
				_ = l.runTask(t, func(f control.Faults) control.Fault { return f.Boot })
			}
		}
	}
}

// A mortalListener's connections end with a reboot, and it takes none during one.
type mortalListener struct {
	net.Listener
	login *login
}

func (m mortalListener) Accept() (net.Conn, error) {
	socket, err := m.Listener.Accept()
	if err != nil {
		return nil, err
	}
	m.login.mu.Lock()
	defer m.login.mu.Unlock()
	if m.login.down {
		_ = socket.Close()
		return nil, errDenied
	}
	m.login.sockets = append(m.login.sockets, socket)
	return socket, nil
}
