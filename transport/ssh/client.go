package ssh

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/castoff-cli/castoff/internal/fault"
	"github.com/castoff-cli/castoff/internal/sshconfig"
)

// A Client holds what the hosts of a fleet share: parsed files, answers to
// prompts, and connections to the agent and to bastions. It is safe for
// concurrent use.
type Client struct {
	options Options
	config  *sshconfig.Config
	pins    []string
	asker   asker
	warner  warner
	// trustsAll is set once the user has agreed to the key of every new host.
	trustsAll atomic.Bool

	memoryKeys  []*keyFile
	memoryHosts *knownHosts

	configs    memo[*sshconfig.Config]
	keys       memo[*keyFile]
	knownHosts memo[*knownHosts]
	revoked    memo[*revocations]
	agents     memo[*keyAgent]
	bastions   memo[*bastion]
	penalties  sync.Map // Host.server to *penalty

	life context.Context // ends at Close
	end  context.CancelCauseFunc

	mu    sync.Mutex
	links map[*link]struct{} // those that are open
	dials sync.WaitGroup     // connections being opened
}

// NewClient reads the files that options name. It connects to nothing.
func NewClient(options Options) (*Client, error) {
	switch options.HostKeyPolicy {
	case "", AcceptNew, Strict, Off:
	default:
		return nil, fault.Fieldf("HostKeyPolicy", "the host key policy must be accept-new, strict or off, not %q", options.HostKeyPolicy)
	}
	if options.ConnectTimeout < 0 {
		return nil, fault.Fieldf("ConnectTimeout", "the connect timeout cannot be negative, as %v is", options.ConnectTimeout)
	}
	c := &Client{options: options, links: map[*link]struct{}{}}
	c.asker = asker{prompt: options.Prompt, turn: make(chan struct{}, 1)}
	for _, pin := range options.HostKeys {
		digest := strings.TrimRight(strings.TrimPrefix(strings.TrimSpace(pin), "SHA256:"), "=")
		if raw, err := base64.RawStdEncoding.DecodeString(digest); err != nil || len(raw) != 32 {
			return nil, fault.Fieldf("HostKeys", "%q is not a SHA256 fingerprint, as `ssh-keygen -lf HOST_KEY.pub` prints one", pin)
		}
		c.pins = append(c.pins, "SHA256:"+digest)
	}
	var err error
	if c.config, err = sshconfig.Load(options.ConfigFile); err != nil {
		return nil, fault.Field("ConfigFile", err)
	}
	if _, err := c.namedKeys(options.Keys); err != nil {
		return nil, fault.Field("Keys", err)
	}
	if c.memoryKeys, err = parseKeys(options.KeyData); err != nil {
		return nil, fault.Field("KeyData", err)
	}
	if c.memoryHosts, err = parseKnownHosts(options.KnownHostsData); err != nil {
		return nil, fault.Field("KnownHostsData", err)
	}
	if options.KnownHosts != "" {
		if _, err := c.knownHostsFile(c.config.ExpandHome(options.KnownHosts)); err != nil {
			return nil, fault.Field("KnownHosts", err)
		}
	}
	c.life, c.end = context.WithCancelCause(context.Background())
	return c, nil
}

// Close ends every connection and dial of this client, and every ProxyCommand.
func (c *Client) Close() error {
	c.mu.Lock()
	c.end(net.ErrClosed)
	c.mu.Unlock()
	c.dials.Wait()
	c.mu.Lock()
	var closing sync.WaitGroup
	for l := range c.links {
		closing.Go(func() { _ = l.Close() })
	}
	c.mu.Unlock()
	closing.Wait()
	return nil
}

// open makes a link of what connect returns, and sees to it that Close finds it.
func (c *Client) open(connect func() (*link, error)) (*link, error) {
	c.mu.Lock()
	if c.life.Err() != nil {
		c.mu.Unlock()
		return nil, net.ErrClosed
	}
	c.dials.Add(1)
	c.mu.Unlock()
	defer c.dials.Done()
	l, err := connect()
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.links[l] = struct{}{}
	l.forget = func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.links, l)
	}
	return l, nil
}

// within returns a context that also ends when the client is closed.
func (c *Client) within(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(c.life, func() { cancel(net.ErrClosed) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

func (c *Client) logf(format string, args ...any) {
	if c.options.Log != nil {
		c.options.Log(printable(fmt.Sprintf(format, args...)))
	}
}

// printable makes a host's text safe for a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || r >= 0x7f && r < 0xa0 {
			return ' '
		}
		return r
	}, text)
}

// A memo computes a value once for each key.
type memo[T any] struct{ values sync.Map }

func (m *memo[T]) get(key string, compute func() (T, error)) (T, error) {
	value, ok := m.values.Load(key)
	if !ok {
		value, _ = m.values.LoadOrStore(key, sync.OnceValues(compute))
	}
	return value.(func() (T, error))()
}

// either prefers the caller's own reason for ending to any that followed from it.
func either(caller, inner context.Context) error {
	return cmp.Or(caller.Err(), context.Cause(inner))
}
