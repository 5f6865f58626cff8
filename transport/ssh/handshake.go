package ssh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"syscall"

	gossh "golang.org/x/crypto/ssh"

	"github.com/castoff-cli/castoff/transport"
)

// handshake runs SSH's handshake and login over the link. It returns when the
// context ends, even if the library is stuck in a read that cannot be interrupted.
func (a *login) handshake() (*conn, error) {
	type result struct {
		conn *conn
		err  error
	}
	config := &gossh.ClientConfig{
		Config:            a.host.ciphers,
		User:              a.host.User(),
		HostKeyAlgorithms: slices.Clone(a.trust.algorithms),
		HostKeyCallback:   a.checkHostKey,
		AuthCallback:      a.nextMethod,
		BannerCallback:    a.banner,
	}
	a.recorder = new(opening)
	done := make(chan result, 1)
	go func() {
		session, channels, requests, err := gossh.NewClientConn(openingLink{libraryLink{a.link}, a.recorder}, a.host.hostPort(), config)
		a.hostAnswered()
		a.settlePassword(lastOutcome(err))
		if err == nil {
			err = a.trust.accept(false)
		}
		if err != nil {
			done <- result{err: err}
			return
		}
		done <- result{conn: newConn(a.host, a.link, session, channels, requests)}
	}()
	select {
	case r := <-done:
		if r.err == nil {
			a.host.client.logf("%s: logged in as %s with %s", a.host.name, a.host.User(), a.lastTried())
		}
		return r.conn, r.err
	case <-a.ctx.Done():
		return nil, context.Cause(a.ctx)
	}
}

func (a *login) checkHostKey(_ string, _ net.Addr, key gossh.PublicKey) error {
	if a.trusted.Load() {
		return errors.New("the host changed its key during the connection")
	}
	a.hostKey, a.opening = key, a.recorder.end()
	if err := a.trust.check(a.ctx, key); err != nil {
		return err
	}
	if line := a.host.settings.AsksAboutKeys(); line != "" {
		if err := a.confirmKey("and " + line); err != nil {
			return err
		}
	}
	a.trusted.Store(true)
	return nil
}

// timeoutError may run while the handshake does, so it reads little of a.
func (a *login) timeoutError() *transport.DialError {
	failure := &transport.DialError{Step: stepHandshake, Hint: "the host may be overloaded or still booting; see --connect-timeout and --wait-for-host"}
	what := "the host sent its banner, but no keys"
	switch greeting := a.link.greeting(); {
	case a.said.String() != "":
		failure.Step, what = stepLogin, "the host did not answer"+a.said.clause()
		failure.Hint = hintFor(a.said.String(), "if the host asks for something, do that and try again; --connect-timeout gives more time")
	case a.trusted.Load():
		failure.Step, what = stepLogin, "the host did not answer"
	case greeting == "":
		what = "the host sent no SSH banner"
	case !strings.Contains(greeting, "SSH-"):
		what = fmt.Sprintf("the host said %q, and sent no SSH banner", firstLine(greeting))
	}
	failure.Err = fmt.Errorf("%w: %s%s", context.Cause(a.ctx), what, a.link.complaint())
	return failure
}

// explain turns the library's error into one that names step, cause and cure.
func (a *login) explain(err error) *transport.DialError {
	if failure, ok := errors.AsType[*transport.DialError](err); ok {
		return failure
	}
	if inner := errors.Unwrap(err); inner != nil {
		err = inner // drops "ssh: handshake failed"
	}
	_, broken := errors.AsType[*net.OpError](err)
	if broken || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.EPIPE) {
		err = fmt.Errorf("%w%s", errHangUp, a.link.complaint())
	}
	if a.trusted.Load() {
		return a.loginError(err)
	}
	mismatch, disagree := errors.AsType[*gossh.AlgorithmNegotiationError](err)
	greeting := a.link.greeting()
	if len(a.trust.seen) > 0 && (disagree || isHangUp(err) && strings.Contains(greeting, "dropbear")) {
		a.hostKey = nil // no key is left to try
		return a.trust.pinError()
	}
	failure := &transport.DialError{Step: stepHandshake, Err: err}
	text, left := farewell(err)
	switch {
	case left:
		failure.Err, failure.Hint = disconnected(text), hintFor(text, hintDisconnected)
	case disagree:
		failure.Err = fmt.Errorf("no %s algorithm in common; the host offers %.400q", mismatch.What, strings.Join(mismatch.RequestedAlgorithms, ","))
		failure.Hint = "allow one in ssh_config with HostKeyAlgorithms, KexAlgorithms, Ciphers or MACs, as in HostKeyAlgorithms +ssh-rsa"
		failure.Permanent = true
	case isBusy(greeting):
		failure.Err = fmt.Errorf("the host rejected the connection: %q", firstLine(greeting))
		failure.Hint = "lower --parallel, or raise sshd's MaxStartups"
		if isShutOut(greeting) {
			failure.Hint = "after failed logins, sshd blocks an address for up to 10 minutes (PerSourcePenalties); if none failed, " + failure.Hint
		}
	case greeting != "" && !strings.Contains(greeting, "SSH-"):
		failure.Err = fmt.Errorf("not an SSH server: it said %q%s", firstLine(greeting), a.link.complaint())
		failure.Hint = "check the port; a WinRM host needs winrm:// or winrms://"
	case greeting == "" && a.host.proxyCommand != "":
		failure.Step, failure.Err = stepConnect, errors.New("the ProxyCommand ended"+a.link.complaint())
		failure.Hint = "try the ProxyCommand by hand; here it has no terminal to ask questions on"
	}
	return failure
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return strings.TrimSpace(line)
}
