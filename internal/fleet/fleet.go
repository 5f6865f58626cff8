// Package fleet does one task on many hosts at once, within the limits of the
// client, and accounts for every host exactly once, whatever happens.
package fleet

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/castoff-cli/castoff/launcher"
)

// DefaultParallel is how many hosts are called at once unless the user says.
const DefaultParallel = 256

// afterInterrupt is how long connections may take to close once the context has
// ended. It leaves time to report within a second.
const afterInterrupt = 800 * time.Millisecond

// Errors of a [Result] that come from the fleet and not from the host.
var (
	// ErrInterrupted means that the context was cancelled.
	ErrInterrupted = errors.New("interrupted")
	// ErrTimeout means that the context's deadline passed.
	ErrTimeout = errors.New("--timeout ran out")
	// ErrHalted means that nothing was sent, as too many hosts had failed.
	ErrHalted = errors.New("not tried: --max-failures was reached")
)

// A Fleet is a list of hosts, known by their index, and the pace of work on them.
type Fleet struct {
	Size int
	// Host makes a host when its turn comes, so that hosts which wait for their
	// turn cost no memory. It is called from many goroutines.
	Host func(index int) (*launcher.Host, error)

	// Parallel bounds the calls in flight. Waiting for a job is not a call.
	Parallel int
	// Batch, if set, is how many hosts must finish before the next ones begin.
	Batch int
	// MaxFailures, if set, is how many failures stop further hosts from beginning.
	MaxFailures int
	// Connections bounds the open connections. Zero follows the open-file limit.
	Connections int

	// OnRun, if set, hears of runs that are being waited for.
	OnRun func(index int, run launcher.Run)
	// OnResults receives each host's result once. Like OnRun, it is called from
	// many goroutines, and never after Do has returned.
	OnResults func([]Result)
}

// A Result is what became of a task on one host.
type Result struct {
	Index int
	// Outcome is set by a launch only.
	Outcome launcher.Outcome
	// Runs is the last that is known, and may come with an error.
	Runs []launcher.Run
	// Report is set by a check only.
	Report *launcher.Report
	// Err says why castoff could not do all of the task.
	Err error
	// JobFailed means that the task looked for the job's success and saw it end badly.
	JobFailed bool
	// Untried means that the host's turn never came.
	Untried bool
	// Cancelled means that an interrupt took the run out of its queue.
	// CancelErr says why that was tried in vain.
	Cancelled bool
	CancelErr error
}

// Failed reports whether the host counts toward MaxFailures.
func (r Result) Failed() bool { return r.Err != nil || r.JobFailed }

// A Task is one verb's work on one host.
type Task struct {
	do func(context.Context, *turn) Result
	// untried is the outcome on a host that the task never reached.
	untried launcher.Outcome
	watch   watching
}

// A pass is one task on its way through a fleet.
type pass struct {
	*Fleet
	task Task
	pools
	failures atomic.Int64
	// late ends afterInterrupt after the task's own context.
	late context.Context
}

// Do runs the task on every host. When ctx ends, nothing new begins, and Do
// returns within a second, unless a queued run takes longer to cancel.
func (f *Fleet) Do(ctx context.Context, task Task) {
	late, expire := context.WithCancel(context.WithoutCancel(ctx))
	defer expire()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(afterInterrupt, expire) })()
	p := &pass{Fleet: f, task: task, late: late, pools: f.share(task.watch)}

	var reported, closed sync.WaitGroup
	for index := range f.Size {
		if f.Batch > 0 && index%f.Batch == 0 && !waitFor(ctx, &reported) {
			p.skip(index, endOf(ctx))
			break
		}
		t := &turn{pass: p, index: index}
		if err := t.begin(ctx); err != nil {
			p.skip(index, err)
			break
		}
		reported.Add(1)
		closed.Go(func() {
			// A failure must count before its place is free for the next host.
			defer t.leave()
			defer reported.Done()
			result := t.work(ctx)
			if result.Failed() {
				p.failures.Add(1)
			}
			f.OnResults([]Result{result})
		})
	}
	reported.Wait()
	waitFor(late, &closed)
}

func (p *pass) halted() bool {
	return p.MaxFailures > 0 && p.failures.Load() >= int64(p.MaxFailures)
}

// skip reports the hosts from index on as untried. It does so in large pieces,
// because an interrupt leaves one second for as many as 100,000.
func (p *pass) skip(index int, why error) {
	for index < p.Size {
		results := make([]Result, min(1000, p.Size-index))
		for i := range results {
			results[i] = Result{Index: index, Outcome: p.task.untried, Err: why, Untried: true}
			index++
		}
		p.OnResults(results)
	}
}

func (t *turn) work(ctx context.Context) Result {
	result := Result{Outcome: t.task.untried}
	if result.Err = t.open(); result.Err == nil {
		result = t.task.do(ctx, t)
	}
	result.Index = t.index
	switch err := result.Err; {
	case errors.Is(err, ErrHalted):
		result.Err, result.Untried = ErrHalted, true
	case ctx.Err() != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx))):
		result.Err = endOf(ctx)
	}
	return result
}

// endOf says why ctx ended.
func endOf(ctx context.Context) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return ErrTimeout
	}
	return ErrInterrupted
}

// waitFor reports whether the group finished before ctx ended.
func waitFor(ctx context.Context, group *sync.WaitGroup) bool {
	done := make(chan struct{})
	go func() { group.Wait(); close(done) }()
	select {
	case <-done:
		return true
	case <-ctx.Done():
		return false
	}
}

func (f *Fleet) parallel() int { return cmp.Or(f.Parallel, DefaultParallel) }
