package ssh

import (
	"context"
	"errors"
	"net"

	"github.com/castoff-cli/castoff/transport"
)

// A Client holds what the hosts of a fleet share.
type Client struct{}

// NewClient reads the files that options name. It connects to nothing.
func NewClient(Options) (*Client, error) { return &Client{}, nil }

// Host resolves a target. It connects to nothing.
func (c *Client) Host(t Target) (*Host, error) { return &Host{t}, nil }

// Tunnel returns a function that opens TCP connections through bastions.
func (c *Client) Tunnel(string) (func(ctx context.Context, network, address string) (net.Conn, error), error) {
	return nil, errors.ErrUnsupported
}

// Close closes the connections to bastions.
func (c *Client) Close() error { return nil }

// A Host is a resolved target, and a [transport.Dialer].
type Host struct{ target Target }

// Address is the name or address that is dialled, without the port.
func (h *Host) Address() string { return h.target.Host }

// Port is the port that is dialled.
func (h *Host) Port() int { return h.target.Port }

// User is the name that logs in.
func (h *Host) User() string { return h.target.User }

// Dial implements [transport.Dialer].
func (h *Host) Dial(context.Context) (transport.Conn, error) {
	return nil, &transport.DialError{Step: "connect", Err: errors.ErrUnsupported, Permanent: true}
}
