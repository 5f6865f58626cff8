package fleet

import (
	"cmp"
	"context"
)

const (
	// reservedFiles covers the standard streams, the runtime, an agent and bastions.
	reservedFiles = 32
	// filesPerHost covers the dearest connection: a child process and its pipes.
	filesPerHost = 4
	// maxWaiters bounds the memory of a wait. Hosts beyond it are polled.
	maxWaiters = 1024
	maxPolls   = 64
)

// watching says whether a task keeps its connection for as long as the job runs.
type watching int

const (
	noWatch  watching = iota
	watchEnd          // a host that cannot keep its connection can be polled
	watchLog          // a host that cannot keep its connection must wait for one
)

// A pool holds a token for each open connection of one kind.
type pool chan struct{}

func (p pool) take(ctx context.Context) error {
	select {
	case p <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p pool) tryTake() bool {
	select {
	case p <- struct{}{}:
		return true
	default:
		return false
	}
}

// pools keeps calls apart from waits, so that waiting holds no launch back.
type pools struct{ calls, watches, polls pool }

// share divides the connections that the client can afford.
func (f *Fleet) share(watch watching) pools {
	total := cmp.Or(f.Connections, (openFileLimit()-reservedFiles)/filesPerHost)
	if watch == noWatch {
		return pools{calls: make(pool, max(1, min(f.parallel(), total)))}
	}
	calls := max(1, min(f.parallel(), total/2))
	watches, polls := max(1, total-calls), 0
	if watch == watchEnd {
		polls = max(1, min(maxPolls, watches/2))
		watches = min(maxWaiters, watches-polls)
	}
	return pools{make(pool, calls), make(pool, watches), make(pool, polls)}
}

// FollowLimit is how many hosts' logs can be followed at once. The others are
// followed as those jobs end.
func (f *Fleet) FollowLimit() int { return cap(f.share(watchLog).watches) }
