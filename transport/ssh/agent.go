package ssh

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"

	gossh "golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

const (
	windowsAgent = `\\.\pipe\openssh-ssh-agent`
	// listTimeout keeps a dead forwarded agent from blocking logins with key files.
	listTimeout = 5 * time.Second
)

// A keyAgent is the fleet's one connection to an SSH agent.
type keyAgent struct {
	path string
	keys func() ([]*agent.Key, error) // asks once

	life   context.Context
	turn   chan struct{} // guards socket, for the length of a request
	socket io.ReadWriteCloser
}

func (h *Host) agentPath() (string, error) {
	switch value := h.settings.Get("identityagent"); {
	case value == "none":
		return "", nil
	case strings.HasPrefix(value, "$") && !strings.HasPrefix(value, "${"):
		return os.Getenv(value[1:]), nil
	case value != "" && value != "SSH_AUTH_SOCK":
		return h.settings.Path(value)
	}
	if path := os.Getenv("SSH_AUTH_SOCK"); path != "" || runtime.GOOS != "windows" {
		return path, nil
	}
	return windowsAgent, nil
}

func (a *login) agentIdentities() (list []identity) {
	path, err := a.host.agentPath()
	if err != nil {
		a.notef("in IdentityAgent: %v", err)
	}
	if path == "" {
		return nil
	}
	client := a.host.client
	shared, _ := client.agents.get(path, func() (*keyAgent, error) { return newKeyAgent(client.life, path), nil })
	resume := a.clock.pause()
	keys, err := shared.keys()
	resume()
	if err != nil && (path != windowsAgent || !errors.Is(err, os.ErrNotExist)) {
		a.notef("the agent at %s is not usable: %v", path, err)
	}
	for _, key := range keys {
		if public, err := gossh.ParsePublicKey(key.Blob); err == nil {
			label := printable("the agent's " + strings.TrimSpace(key.Format+" "+key.Comment))
			list = append(list, identity{login: a, label: label, public: public, agent: shared, held: public})
		}
	}
	return list
}

func newKeyAgent(life context.Context, path string) *keyAgent {
	k := &keyAgent{path: path, life: life, turn: make(chan struct{}, 1)}
	k.keys = sync.OnceValues(func() ([]*agent.Key, error) {
		ctx, cancel := context.WithTimeoutCause(life, listTimeout, timeoutError(listTimeout))
		defer cancel()
		k.turn <- struct{}{}
		defer func() { <-k.turn }()
		return request(ctx, k, agent.ExtendedAgent.List)
	})
	context.AfterFunc(life, func() {
		k.turn <- struct{}{}
		defer func() { <-k.turn }()
		k.hangUp()
	})
	return k
}

// sign does not count the wait for other hosts' signatures against this host:
// a smart card takes a good part of a second for each.
func (k *keyAgent) sign(a *login, key gossh.PublicKey, data []byte, algorithm string) (*gossh.Signature, error) {
	resume := a.clock.pause()
	select {
	case k.turn <- struct{}{}:
		defer func() { <-k.turn }()
	case <-a.ctx.Done():
		return nil, context.Cause(a.ctx)
	}
	resume()
	flags := map[string]agent.SignatureFlags{
		gossh.KeyAlgoRSASHA256: agent.SignatureFlagRsaSha256, gossh.KeyAlgoRSASHA512: agent.SignatureFlagRsaSha512,
	}[algorithm]
	a.signing.Store(true)
	signature, err := request(a.ctx, k, func(client agent.ExtendedAgent) (*gossh.Signature, error) {
		return client.SignWithFlags(key, data, flags)
	})
	a.signing.Store(a.ctx.Err() != nil)
	return signature, err
}

// request makes one request. The caller holds the turn.
func request[T any](ctx context.Context, k *keyAgent, do func(agent.ExtendedAgent) (T, error)) (none T, err error) {
	if k.life.Err() != nil {
		return none, net.ErrClosed
	}
	if k.socket == nil {
		if k.socket, err = dialAgent(ctx, k.path); err != nil {
			k.socket = nil
			return none, err
		}
	}
	// Without a Close method the library reads only after it has written,
	// which a Windows pipe that is opened as a plain file requires.
	client := agent.NewClient(struct{ io.ReadWriter }{k.socket})
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = do(client)
		done <- err
	}()
	select {
	case err = <-done:
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if err != nil {
		k.hangUp()
		return none, err
	}
	return value, nil
}

func (k *keyAgent) hangUp() {
	if socket := k.socket; socket != nil {
		k.socket = nil
		go func() { _ = socket.Close() }() // closing a pipe waits for a read under way
	}
}

func dialAgent(ctx context.Context, path string) (io.ReadWriteCloser, error) {
	if runtime.GOOS == "windows" && strings.HasPrefix(strings.ReplaceAll(path, "/", `\`), `\\.\pipe\`) {
		return os.OpenFile(path, os.O_RDWR, 0)
	}
	return new(net.Dialer).DialContext(ctx, "unix", path)
}
