//go:build windows

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"sync"

	"golang.org/x/crypto/ssh"

	"github.com/castoff-cli/castoff/internal/test/host/windows/control"
)

// The server runs outside every job object, as Windows' services do.
type server struct {
	config *ssh.ServerConfig

	mu     sync.Mutex
	logins map[string]*login
}

// serve prints the port on which it takes control requests.
func serve() error {
	config, err := loadConfig()
	if err != nil {
		return err
	}
	s := &server{config: config, logins: map[string]*login{}}
	if err := s.listenToStandIns(); err != nil {
		return err
	}
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Println(listener.Addr())
	return s.accept(listener, s.serveControl)
}

func loadConfig() (*ssh.ServerConfig, error) {
	var keys [2]ssh.Signer
	for i, name := range []string{"host_key", "key"} {
		text, err := os.ReadFile(control.Folder + `\` + name)
		if err != nil {
			return nil, err
		}
		if keys[i], err = ssh.ParsePrivateKey(text); err != nil {
			return nil, err
		}
	}
	password, err := os.ReadFile(control.Folder + `\password`)
	if err != nil {
		return nil, err
	}
	check := func(c ssh.ConnMetadata, got, want []byte) (*ssh.Permissions, error) {
		if bytes.Equal(got, want) && (c.User() == control.User || c.User() == control.ShellUser) {
			return nil, nil
		}
		return nil, errDenied
	}
	config := &ssh.ServerConfig{
		ServerVersion: "SSH-2.0-OpenSSH_for_Windows_9.5",
		PublicKeyCallback: func(c ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
			return check(c, key.Marshal(), keys[1].PublicKey().Marshal())
		},
		PasswordCallback: func(c ssh.ConnMetadata, given []byte) (*ssh.Permissions, error) {
			return check(c, given, password)
		},
	}
	config.AddHostKey(keys[0])
	return config, nil
}

func (s *server) accept(listener net.Listener, handle func(string, <-chan ssh.NewChannel, <-chan *ssh.Request)) error {
	for {
		socket, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return err
		} else if err != nil {
			continue // The client left before it was accepted.
		}
		go func() {
			if conn, channels, requests, err := ssh.NewServerConn(socket, s.config); err == nil {
				handle(conn.User(), channels, requests)
				_ = conn.Close()
			}
		}()
	}
}

func (s *server) serveControl(_ string, _ <-chan ssh.NewChannel, requests <-chan *ssh.Request) {
	for r := range requests {
		reply, err := s.answer(r.Type, r.Payload)
		if err != nil {
			reply = []byte(err.Error())
		}
		_ = r.Reply(err == nil, reply)
	}
}

func (s *server) answer(kind string, payload []byte) ([]byte, error) {
	var request control.Request
	err := json.Unmarshal(payload, &request)
	if err == nil && kind == control.Open {
		request.Login, err = s.open(request.Options)
	}
	if err != nil {
		return nil, err
	}
	l, err := s.login(request.Login)
	if err != nil {
		return nil, err
	}
	state := l.state()
	switch kind {
	case control.SetFaults:
		l.setFaults(request.Faults)
	case control.Look:
		state.Processes = l.processes()
	case control.Reboot:
		l.reboot()
	case control.Close:
		l.close()
	}
	return json.Marshal(state)
}

func (s *server) login(id string) (*login, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if l := s.logins[id]; l != nil {
		return l, nil
	}
	return nil, fmt.Errorf("%s=%q names no login", control.LoginVariable, id)
}

func (s *server) open(options control.Options) (id string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l := &login{id: strconv.Itoa(len(s.logins) + 1), options: options, released: make(chan struct{})}
	l.profile = `C:\users\` + control.User + l.id
	if options.SpaceInProfile {
		l.profile = `C:\users\` + control.User + " " + l.id
	}
	if err := os.MkdirAll(tempFolder(l.profile), 0o700); err != nil {
		return "", err
	}
	if l.listener, err = net.Listen("tcp4", "127.0.0.1:0"); err != nil {
		return "", err
	}
	s.logins[l.id] = l
	go func() { _ = s.accept(mortalListener{l.listener, l}, l.serveConn) }()
	return l.id, nil
}
