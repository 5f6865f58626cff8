package provider

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/castoff-cli/castoff/transport"
)

// linger keeps a connection for the resource whose turn comes next.
const linger = 30 * time.Second

// A sharedDialer gives all resources on a host one SSH connection, since firewalls limit new ones.
type sharedDialer struct {
	dialer transport.Dialer

	mu      sync.Mutex
	current *sharedConn
}

type sharedConn struct {
	dialled chan struct{} // closed once conn or err is set
	conn    transport.Conn
	err     error
	users   int
}

func (d *sharedDialer) Dial(ctx context.Context) (transport.Conn, error) {
	d.mu.Lock()
	first := d.current == nil
	if first {
		d.current = &sharedConn{dialled: make(chan struct{})}
	}
	c := d.current
	c.users++
	d.mu.Unlock()
	if first {
		go func() {
			// Others may be waiting for it when this caller gives up. The connect timeout bounds it.
			if c.conn, c.err = d.dialer.Dial(context.WithoutCancel(ctx)); c.err != nil {
				d.retire(c)
			}
			close(c.dialled)
		}()
	}
	select {
	case <-ctx.Done():
		d.release(c)
		return nil, ctx.Err()
	case <-c.dialled:
	}
	if c.err != nil {
		return nil, c.err
	}
	return &lease{Conn: c.conn, dialer: d, shared: c}, nil
}

// retire keeps new users from the connection.
func (d *sharedDialer) retire(c *sharedConn) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.current == c {
		d.current = nil
	}
}

func (d *sharedDialer) release(c *sharedConn) {
	time.AfterFunc(linger, func() {
		<-c.dialled
		d.mu.Lock()
		c.users--
		idle := c.users == 0
		if idle && d.current == c {
			d.current = nil
		}
		d.mu.Unlock()
		if idle && c.err == nil {
			_ = c.conn.Close() // Nobody is left to tell.
		}
	})
}

// A lease is one user's share of a connection, or the connection of its own that it fell back on.
type lease struct {
	transport.Conn
	dialer *sharedDialer
	shared *sharedConn
}

// Exec logs in again if the shared connection is dead, or has all the sessions that sshd allows.
func (l *lease) Exec(ctx context.Context, command transport.Command) (int, error) {
	code, err := l.Conn.Exec(ctx, command)
	if l.shared == nil || ctx.Err() != nil || err == nil {
		return code, err
	}
	if l.dialer.retire(l.shared); !errors.Is(err, transport.ErrNotSent) {
		return code, err
	}
	own, err := l.dialer.dialer.Dial(ctx)
	if err != nil {
		return 0, fmt.Errorf("%w: %w", transport.ErrNotSent, err)
	}
	l.dialer.release(l.shared)
	l.Conn, l.shared = own, nil
	return own.Exec(ctx, command)
}

func (l *lease) Upload(ctx context.Context, name string, r io.Reader) (string, error) {
	uploader, ok := l.Conn.(transport.Uploader)
	if !ok {
		return "", errors.ErrUnsupported
	}
	return uploader.Upload(ctx, name, r)
}

func (l *lease) Close() error {
	if l.shared == nil {
		return l.Conn.Close()
	}
	l.dialer.release(l.shared)
	return nil
}
