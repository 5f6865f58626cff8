//go:build windows

package main

import (
	"encoding/json"
	"errors"
	"os"
	"time"

	"golang.org/x/sys/windows"

	"github.com/castoff-cli/castoff/internal/test/host/windows/control"
)

// brokerPipe leads from schtasks.exe, shutdown.exe and wmiprvse.exe, which run inside a
// session, to the server, which starts processes outside it.
const brokerPipe = `\\.\pipe\testhost-broker`

// A message is an error in Windows' own words.
type message string

func (m message) Error() string { return string(m) }

const errDenied = message("Access is denied.")

// A call has Switches, from schtasks.exe, or WMI, or only the Verb of shutdown.exe.
type call struct {
	Login    string
	Verb     string
	Switches map[string]string
	XML      string
	WMI      *control.WMICall
}

type answer struct{ Output, Error string }

func (c call) send() error {
	c.Login = os.Getenv(control.LoginVariable)
	pipe, err := os.OpenFile(brokerPipe, os.O_RDWR, 0)
	for errors.Is(err, windows.ERROR_PIPE_BUSY) {
		time.Sleep(10 * time.Millisecond)
		pipe, err = os.OpenFile(brokerPipe, os.O_RDWR, 0)
	}
	if err != nil {
		return err
	}
	defer func() { _ = pipe.Close() }()
	if err := json.NewEncoder(pipe).Encode(c); err != nil {
		return err
	}
	var a answer
	if err := json.NewDecoder(pipe).Decode(&a); err != nil {
		return err
	}
	if a.Error != "" {
		return message(a.Error)
	}
	_, err = os.Stdout.WriteString(a.Output + "\r\n")
	return err
}

func (s *server) listenToStandIns() error {
	create := func() (windows.Handle, error) {
		return windows.CreateNamedPipe(windows.StringToUTF16Ptr(brokerPipe), windows.PIPE_ACCESS_DUPLEX, 0, windows.PIPE_UNLIMITED_INSTANCES, 1<<16, 1<<16, 0, nil)
	}
	next, err := create()
	if err != nil {
		return err
	}
	go func() {
		for err == nil {
			pipe := next
			_ = windows.ConnectNamedPipe(pipe, nil) // It also fails when the client came first.
			next, err = create()
			go s.serveStandIn(os.NewFile(uintptr(pipe), brokerPipe))
		}
	}()
	return nil
}

func (s *server) serveStandIn(pipe *os.File) {
	defer func() { _ = pipe.Close() }()
	var c call
	if json.NewDecoder(pipe).Decode(&c) != nil {
		return
	}
	var a answer
	l, err := s.login(c.Login)
	if err == nil && c.WMI != nil {
		a.Output = l.createProcess(*c.WMI)
	} else if err == nil && c.Verb == restart {
		err = l.requestReboot()
	} else if err == nil {
		a.Output, err = l.schedule(c)
	}
	if err != nil {
		a.Error = err.Error()
	}
	_ = json.NewEncoder(pipe).Encode(a)
	_ = pipe.Sync()
}
