package ssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	gossh "golang.org/x/crypto/ssh"

	"github.com/castoff-cli/castoff/transport"
	"github.com/castoff-cli/castoff/transport/internal/streams"
	"github.com/castoff-cli/castoff/transport/ssh/internal/clock"
	"github.com/castoff-cli/castoff/transport/ssh/internal/control"
)

// staleAfter is how long a master that was found running may take over one round trip.
const staleAfter = 10 * time.Second

// A master is a connection that an ssh process holds, and shares through a control socket.
type master struct {
	host     *Host
	path     string
	link     *link // to the socket, apart from any session
	pongs    chan struct{}
	borrowed bool // it was found running, so its connection may have died unnoticed
}

var _ transport.Uploader = (*master)(nil)

// A masterStream is a master's link. Closing it also ends an ssh that castoff owns.
type masterStream struct {
	net.Conn
	ssh *proxy
}

func (s masterStream) Close() error {
	if s.ssh != nil {
		_ = s.ssh.Close()
	}
	return s.Conn.Close()
}

func (h *Host) newMaster(path string, l *link) *master {
	m := &master{host: h, path: path, link: l, pongs: make(chan struct{}, 1)}
	go func() {
		for control.AwaitPong(l) == nil {
			select {
			case m.pongs <- struct{}{}:
			case <-l.life.Done():
			}
		}
		_ = l.Close()
	}()
	return m
}

// borrow connects to the master at the host's ControlPath.
func (h *Host) borrow(ctx context.Context) (*master, error) {
	ctx, timeout := clock.Start(ctx, min(h.connectTimeout(), staleAfter))
	defer timeout.Stop()
	l, err := h.client.open(func() (*link, error) {
		socket, err := control.Dial(ctx, h.controlPath)
		if err != nil {
			return nil, err
		}
		return newLink(masterStream{Conn: socket}), nil
	})
	if err != nil {
		return nil, err
	}
	m := h.newMaster(h.controlPath, l)
	// A forwarding that hangs could be its target's fault, so a bastion is
	// tested first. Any answer will do, and this request starts no process.
	if h.login.IsBastion {
		s, err := m.open(ctx, control.Subsystem("castoff-probe"))
		if err == nil {
			go func() {
				s.Wait(nil)
				_ = s.Close()
			}()
		} else if !errors.Is(err, control.ErrRefused) {
			_ = l.Close()
			return nil, err
		}
	}
	m.borrowed = !h.login.IsBastion
	return m, nil
}

func (m *master) OS() transport.OS { return "" }
func (m *master) Close() error     { return m.link.Close() }
func (m *master) carrier() *link   { return m.link }

// ended says why the link has ended, in ssh's words if it had any.
func (m *master) ended() error {
	return fmt.Errorf("%w%s", context.Cause(m.link.life), m.link.complaint())
}

// open gives up when ctx or the link ends. If a borrowed master fails, the host's next dial passes it over.
func (m *master) open(outer context.Context, request control.Request) (s *control.Session, err error) {
	ctx, cancel := context.WithCancelCause(outer)
	defer cancel(nil)
	defer context.AfterFunc(m.link.life, func() { cancel(m.ended()) })()
	if m.borrowed {
		limit := min(m.host.connectTimeout(), staleAfter)
		defer time.AfterFunc(limit, func() { cancel(clock.TimeoutError(limit)) }).Stop()
	}
	if m.link.life.Err() != nil {
		return nil, fmt.Errorf("%w: %w", transport.ErrNotSent, m.ended())
	}
	socket, err := control.Dial(ctx, m.path)
	if err == nil {
		if s, err = control.Open(ctx, socket, request); err == nil {
			return s, nil
		}
	}
	notSent := socket == nil || errors.Is(err, control.ErrRefused)
	if err = cmp.Or(outer.Err(), context.Cause(ctx), err); notSent {
		err = fmt.Errorf("%w: %w", transport.ErrNotSent, err)
	}
	if m.borrowed && outer.Err() == nil {
		m.host.client.report.Logf("%s: leaving the control socket: %v", m.host.name, err)
		m.host.passOver.Store(true)
		err = fmt.Errorf("%w: %w", transport.ErrStale, err)
	}
	return nil, err
}

func (m *master) Exec(ctx context.Context, command transport.Command) (int, error) {
	s, err := m.open(ctx, control.Command(command.Line, command.Terminal))
	if err != nil {
		return 0, err
	}
	defer func() { _ = s.Close() }()
	run, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	guard := streams.NewGuard(fail)
	defer guard.Close()

	terminal, noTerminal := context.WithCancel(context.Background())
	defer noTerminal()
	if !command.Terminal {
		noTerminal()
	}
	go func() {
		if guard.Input(s.Stdin, command.Stdin) {
			<-terminal.Done()
			_ = s.Stdin.Close()
		}
	}()
	var code int
	var exited bool
	done := make(chan struct{})
	go func() {
		defer close(done)
		var output sync.WaitGroup
		output.Go(func() { guard.Output(command.Stdout, s.Stdout) })
		output.Go(func() { guard.Output(command.Stderr, s.Stderr) })
		code, exited = s.Wait(noTerminal)
		output.Wait()
		// The pipes also close when the master dies. Only one that lives has relayed all the output.
		if run.Err() == nil {
			_ = control.Ping(m.link)
		}
	}()
	select {
	case <-m.pongs:
		<-done
	case <-run.Done():
		_ = m.Close() // A late answer must not vouch for the next command.
		return 0, cmp.Or(ctx.Err(), context.Cause(run))
	case <-m.link.life.Done():
		return 0, m.ended()
	}
	if !exited {
		return 0, errNoExitCode
	}
	return code, nil
}

func (m *master) Upload(ctx context.Context, name string, r io.Reader) (string, error) {
	return upload(ctx, m.link, name, r, func() (io.ReadWriteCloser, error) {
		s, err := m.open(ctx, control.Subsystem("sftp"))
		if err == nil {
			go func() { _, _ = io.Copy(io.Discard, s.Stderr) }()
		}
		return s, err
	})
}

func (m *master) forward(ctx context.Context, host string, port uint32) (io.ReadWriteCloser, error) {
	s, err := m.open(ctx, control.Forward(host, port))
	if errors.Is(err, control.ErrRefused) {
		err = &gossh.OpenChannelError{Reason: gossh.ConnectionFailed, Message: "the connection was refused, failed or is not allowed"}
	}
	return s, err
}
