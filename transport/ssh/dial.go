package ssh

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"syscall"
	"time"

	gossh "golang.org/x/crypto/ssh"

	"github.com/castoff-cli/castoff/transport"
)

// The steps of a dial, as a [transport.DialError] names them.
const (
	stepBastion   = "bastion"
	stepConnect   = "connect"
	stepHandshake = "handshake"
	stepHostKey   = "host key"
	stepLogin     = "login"
)

// Dial implements [transport.Dialer].
func (h *Host) Dial(ctx context.Context) (transport.Conn, error) {
	inner, done := h.client.within(ctx)
	defer done()
	c, err := h.dial(inner, h.keys)
	if err != nil {
		return nil, h.client.dialError(ctx, err)
	}
	return c, nil
}

func (c *Client) dialError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if c.life.Err() != nil {
		return &transport.DialError{Step: stepConnect, Err: net.ErrClosed, Permanent: true}
	}
	return err
}

// A dial is one call of Dial, which may need several connections.
type dial struct {
	host  *Host
	keys  []*keyFile
	clock *clock
	trust *trust
	// skipKeys is set once the server has run out of patience with keys.
	skipKeys bool
	// skipQuestions is set once a keyboard-interactive that asks nothing has helped to use up that patience.
	skipQuestions bool
	// passwordRejected keeps the host from counting one wrong password twice.
	passwordRejected bool
	// redialled is set once a wait for a person has cost a connection.
	redialled bool
	// pause grows while the server is too busy.
	pause time.Duration
}

func (h *Host) dial(ctx context.Context, keys []*keyFile) (*conn, error) {
	var err error
	d := &dial{host: h, keys: keys, pause: 50 * time.Millisecond}
	if d.trust, err = h.newTrust(); err != nil {
		return nil, &transport.DialError{Step: stepHostKey, Err: err, Permanent: true}
	}
	leave, err := h.awaitTurn(ctx)
	if err != nil {
		return nil, err
	}
	defer leave()
	ctx, d.clock = startClock(ctx, h.connectTimeout())
	defer d.clock.stop()
	if err := d.trust.chooseAlgorithms(ctx); err != nil {
		return nil, err
	}
	for {
		l, err := h.client.open(func() (*link, error) { return d.connect(ctx) })
		if err != nil {
			return nil, d.connectError(ctx, err)
		}
		attempt := &login{dial: d, ctx: ctx, link: l}
		c, err := attempt.handshake()
		if err == nil {
			h.forgive()
			return c, nil
		}
		_ = l.Close()
		if ctx.Err() != nil {
			return nil, attempt.timeoutError()
		}
		failure := attempt.explain(err)
		if failure.Step == stepLogin {
			h.charge(l.greeting(), failure)
		}
		if rejection := h.lastRejection(); rejection != nil && isShutOut(l.greeting()) {
			return nil, &transport.DialError{
				Step: stepLogin, Err: fmt.Errorf("%w; sshd now blocks this address for a while", rejection.Err), Hint: rejection.Hint,
			}
		}
		if !d.again(ctx, attempt, failure) {
			return nil, failure
		}
	}
}

func (d *dial) connect(ctx context.Context) (*link, error) {
	h := d.host
	switch {
	case h.via != nil:
		h.client.logf("%s: connecting to %s through %s", h.name, h.hostPort(), h.via.host.name)
		return h.via.open(ctx, h.hostPort(), d.keys, d.clock)
	case h.proxyCommand != "":
		// The line itself may hold a secret.
		h.client.logf("%s: starting its ProxyCommand", h.name)
		p, err := startProxy(h.proxyCommand)
		if err != nil {
			return nil, fmt.Errorf("start the ProxyCommand: %w", err)
		}
		return newLink(p), nil
	}
	h.client.logf("%s: connecting to %s", h.name, h.hostPort())
	var dialer net.Dialer
	if from := h.settings.Get("bindaddress"); from != "" {
		var err error
		if dialer.LocalAddr, err = net.ResolveTCPAddr("tcp", net.JoinHostPort(from, "0")); err != nil {
			return nil, fmt.Errorf("in BindAddress: %w", err)
		}
	}
	network := "tcp" + map[string]string{"inet": "4", "inet6": "6"}[h.settings.Get("addressfamily")]
	socket, err := dialer.DialContext(ctx, network, h.hostPort())
	if err != nil {
		return nil, err
	}
	return newLink(socket), nil
}

func (d *dial) connectError(ctx context.Context, err error) error {
	if failure, ok := errors.AsType[*transport.DialError](err); ok {
		return failure
	}
	failure := &transport.DialError{Step: stepConnect, Err: err}
	_, unnamed := errors.AsType[*net.DNSError](err)
	switch {
	case ctx.Err() != nil:
		failure.Err = fmt.Errorf("%s: %w", d.host.hostPort(), context.Cause(ctx))
		failure.Hint = "check the address and any firewall, or raise --connect-timeout"
	case unnamed:
		failure.Hint = "check the spelling of the name"
	case errors.Is(err, syscall.EMFILE):
		failure.Hint = "lower --parallel, or raise the limit with ulimit -n"
	case strings.Contains(err.Error(), "refused"):
		failure.Hint = "check that sshd listens on this port; --wait-for-host waits for a host that is booting"
	}
	return failure
}

// again reports whether another connection can get further, and prepares it.
func (d *dial) again(ctx context.Context, attempt *login, failure *transport.DialError) bool {
	greeting := attempt.link.greeting()
	switch {
	case failure.Step == stepHandshake && isBusy(greeting):
		d.pause = min(2*d.pause, 2*time.Second)
		select {
		case <-time.After(d.pause/2 + rand.N(d.pause)):
			return true
		case <-ctx.Done():
			return false
		}
	case failure.Step == stepHostKey && attempt.hostKey != nil && slices.Contains(d.trust.seen, describe(bare(attempt.hostKey))):
		// The pin may be for another of the host's keys.
		return d.trust.withdraw(attempt.hostKey.Type())
	case failure.Step == stepHandshake && strings.Contains(greeting, "dropbear") && isHangUp(failure.Err):
		// Dropbear offers RSA even without an RSA key, and aborts if it is chosen.
		return isRSA(d.trust.algorithms[0]) && d.trust.withdraw(gossh.KeyAlgoRSA)
	case failure.Step != stepLogin:
		return false
	case errors.Is(failure.Err, errTooManyKeys) && (!d.skipKeys || attempt.mute):
		d.skipKeys, d.skipQuestions = true, d.skipQuestions || attempt.mute
		return attempt.canUsePassword()
	}
	// The server may have given up while the user was typing, or unlocking the agent.
	again := attempt.waited > time.Second && isHangUp(failure.Err) && attempt.answered
	d.redialled = d.redialled || again
	return again
}

// isBusy recognises sshd turning away a connection past MaxStartups.
func isBusy(greeting string) bool {
	return strings.HasPrefix(greeting, "Exceeded MaxStartups") || isShutOut(greeting)
}

// isShutOut recognises what OpenSSH 9.8 and later say, both past MaxStartups and under a penalty.
func isShutOut(greeting string) bool { return strings.HasPrefix(greeting, "Not allowed at this time") }

func isRSA(algorithm string) bool { return strings.Contains(algorithm, "rsa") }

var errHangUp = errors.New("the host closed the connection")

func isHangUp(err error) bool { return errors.Is(err, errHangUp) }
