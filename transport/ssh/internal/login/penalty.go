package login

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/castoff-cli/castoff/transport"
)

// By default, OpenSSH 9.8 and later charge an address 5 seconds for each failed
// login. The debt runs down in real time, and above 15 seconds the address is
// shut out, along with the user's own ssh.
const (
	rejectionCost = 5 * time.Second
	// maxDebt leaves room for a dial that takes two connections.
	maxDebt = 4 * time.Second
	// maxTurnWait bounds the wait where many hosts share one sshd.
	maxTurnWait = 12 * time.Second
)

// A penalty follows what one sshd holds against this client.
type penalty struct {
	turn chan struct{} // held by the one dial that is trying again

	mu       sync.Mutex
	paid     time.Time                       // when the debt will be zero
	rejected map[string]*transport.DialError // the last failure, by user
}

func hasPenalties(greeting string) bool {
	_, version, _ := strings.Cut(greeting, "-OpenSSH_")
	var major, minor int
	_, _ = fmt.Sscanf(strings.TrimPrefix(version, "for_Windows_"), "%d.%d", &major, &minor)
	return major > 9 || major == 9 && minor >= 8
}

// Charge notes a failed login.
func (h *Host) Charge(greeting string, failure *transport.DialError) {
	if !hasPenalties(greeting) {
		return
	}
	value, _ := h.client.penalties.LoadOrStore(h.Server, &penalty{turn: make(chan struct{}, 1), rejected: map[string]*transport.DialError{}})
	p := value.(*penalty)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.paid = time.Now().Add(max(0, time.Until(p.paid)) + rejectionCost)
	p.rejected[h.Settings.User()] = failure
}

// withPenalty calls f under the lock, if the host's sshd has charged anything.
func (h *Host) withPenalty(f func(*penalty)) {
	if value, ok := h.client.penalties.Load(h.Server); ok {
		p := value.(*penalty)
		p.mu.Lock()
		defer p.mu.Unlock()
		f(p)
	}
}

// forgive notes a login. The debt stays, as it does in sshd.
func (h *Host) forgive() { h.withPenalty(func(p *penalty) { delete(p.rejected, h.Settings.User()) }) }

// LastRejection is nil unless this user's last login here failed, and was charged.
func (h *Host) LastRejection() (failure *transport.DialError) {
	h.withPenalty(func(p *penalty) { failure = p.rejected[h.Settings.User()] })
	return failure
}

// AwaitTurn holds back a login that has been rejected, until one more rejection
// is affordable. If that takes long, it returns the last rejection.
func (h *Host) AwaitTurn(ctx context.Context) (leave func(), err error) {
	var turn chan struct{}
	var last *transport.DialError
	h.withPenalty(func(p *penalty) { turn, last = p.turn, p.rejected[h.Settings.User()] })
	if last == nil {
		return func() {}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, maxTurnWait)
	defer cancel()
	select {
	case turn <- struct{}{}:
	case <-ctx.Done():
		return nil, last
	}
	var wait time.Duration
	h.withPenalty(func(p *penalty) { wait = time.Until(p.paid) - maxDebt })
	if wait > 0 {
		h.client.report.Logf("%s: waiting %v, so that sshd does not block this address", h.Name, wait.Round(100*time.Millisecond))
	}
	select {
	case <-time.After(wait):
		return func() { <-turn }, nil
	case <-ctx.Done():
		<-turn
		return nil, last
	}
}
