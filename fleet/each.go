package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/castoff-cli/castoff/internal/fault"
	"github.com/castoff-cli/castoff/internal/inventory"
	"github.com/castoff-cli/castoff/internal/pace"
	"github.com/castoff-cli/castoff/launcher"
)

// afterInterrupt is how long connections may take to close once the context has
// ended. It leaves time to report within a second.
const afterInterrupt = 700 * time.Millisecond

// ErrNotTried is in the error of a member to which [Each] sent nothing, because
// too many others had failed or the context had ended. In the second case the
// error also holds the context's.
var ErrNotTried = errors.New("not tried")

var errHalted = fmt.Errorf("%w: too many hosts have failed", ErrNotTried)

// A Member is one host of a fleet. [Client.Select] makes them, and so may a
// caller who has dialers of its own.
type Member struct {
	// Name is the host as its spec or its inventory names it.
	Name string
	// Transport is "ssh", "winrm", "winrms" or "local", and Address is what the
	// spec or the inventory gives. [Each] needs neither.
	Transport, Address string
	// Host makes a new Host, and connects to nothing. [Each] calls it when the
	// member's turn comes, so that those who wait cost little memory.
	Host func() (*launcher.Host, error)

	client *Client
	entry  *inventory.Host
}

// A Pace bounds the work of [Each]. The zero value goes through all members, 256 at a time.
type Pace struct {
	// Parallel bounds the members that are being connected to or called. It is
	// lowered to fit the open-file limit. A member stops counting once it waits
	// for a job, so the jobs run side by side however low this is.
	Parallel int
	// Batches are the sizes of the groups that must finish before the next
	// begins. The last size repeats.
	Batches []int
	// MaxFailures is the number of errors after which nothing is sent to a further
	// member, even to one that is already connecting. Zero is 1 with Batches, and
	// otherwise no limit. The number of members goes on whatever happens.
	//
	// Without Batches only Parallel can hold a member back, so it must be less than
	// the number of members, and a member that waits for a job then counts against it.
	MaxFailures int
	// Connections bounds those that are open. Zero follows the open-file limit.
	Connections int
}

func (p Pace) check(members int) error {
	switch calls, _, _ := pace.Share(p.Parallel, p.Connections); {
	case p.Parallel < 0:
		return fault.Fieldf("Parallel", "the number of hosts to call at once is negative")
	case slices.ContainsFunc(p.Batches, func(size int) bool { return size < 1 }):
		return fault.Fieldf("Batches", "a batch needs at least one host")
	case p.MaxFailures < 0:
		return fault.Fieldf("MaxFailures", "the number of failures to stop at is negative")
	case p.haltsWithoutBatches(members) && calls >= members:
		return fault.Fieldf("Batches", "MaxFailures could stop nothing without Batches, as every host would start at once")
	}
	return nil
}

func (p Pace) haltsWithoutBatches(members int) bool {
	return len(p.Batches) == 0 && p.MaxFailures > 0 && p.MaxFailures < members
}

// Each calls op with the index and the Host of each member, from many
// goroutines, and then closes that Host. It returns one error for each member:
// op's, that of making the Host, or one with [ErrNotTried]. Every error counts
// toward Pace.MaxFailures. A job that fails is no error to a Host, so op must
// return [launcher.Run.Err] if that should count.
//
// Where the client cannot afford a connection to every member, Host.Wait looks
// now and then, and a Host.Logs that follows waits its turn.
//
// When ctx ends nothing new begins, and Each returns once the calls of op have.
func Each(ctx context.Context, members []Member, p Pace, op func(ctx context.Context, i int, host *launcher.Host) error) []error {
	if err := p.check(len(members)); err != nil {
		return slices.Repeat([]error{fmt.Errorf("%w: %w", ErrNotTried, err)}, len(members))
	}
	late, expire := context.WithCancel(context.WithoutCancel(ctx))
	defer expire()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(afterInterrupt, expire) })()
	calls, watches, polls := pace.Share(p.Parallel, p.Connections)
	all := &pass{Pace: p, calls: make(pool, calls), watches: make(pool, watches), polls: make(pool, polls)}
	switch {
	case p.haltsWithoutBatches(len(members)):
		all.watches = all.calls
	case p.MaxFailures >= len(members):
		all.MaxFailures = 0
	case p.MaxFailures == 0 && len(p.Batches) > 0:
		all.MaxFailures = 1
	}

	errs := make([]error, len(members))
	var finished, closed sync.WaitGroup
	batch, room := -1, 0
	for i, member := range members {
		if len(p.Batches) > 0 && room == 0 {
			waitFor(ctx, &finished)
			batch = min(batch+1, len(p.Batches)-1)
			room = p.Batches[batch]
		}
		room--
		t := &turn{pass: all, home: all.calls}
		if err := t.begin(ctx); err != nil {
			for rest := i; rest < len(errs); rest++ {
				errs[rest] = err
			}
			break
		}
		finished.Add(1)
		closed.Go(func() {
			// A failure must count before its place is free for the next host.
			defer t.leave()
			defer finished.Done()
			if t.host, errs[i] = member.open(); errs[i] == nil {
				t.host.Pacer = t
				errs[i] = op(ctx, i, t.host)
				t.host.Pacer = nil
			}
			if errs[i] != nil {
				all.failures.Add(1)
			}
		})
	}
	finished.Wait()
	waitFor(late, &closed)
	return errs
}

func (m Member) open() (*launcher.Host, error) {
	if m.Host == nil {
		return nil, fault.Fieldf("Host", "the member %q has no Host", m.Name)
	}
	return m.Host()
}

// A pass is one operation on its way through a fleet. Its pools keep calls apart
// from waits, so that waiting holds no launch back.
type pass struct {
	Pace
	calls, watches, polls pool
	failures              atomic.Int64
}

func (p *pass) halted() bool {
	return p.MaxFailures > 0 && p.failures.Load() >= int64(p.MaxFailures)
}

// waitFor returns when the group has finished or ctx has ended.
func waitFor(ctx context.Context, group *sync.WaitGroup) {
	done := make(chan struct{})
	go func() { group.Wait(); close(done) }()
	select {
	case <-done:
	case <-ctx.Done():
	}
}
