package launcher

import (
	"context"
	"fmt"

	"github.com/castoff-cli/castoff/internal/fault"
	"github.com/castoff-cli/castoff/internal/host/powershell"
)

// confirmAfterwards looks at the run from a second session. Windows kills a
// session's processes when it ends, and cannot always say beforehand which.
func (l *launching) confirmAfterwards(ctx context.Context) error {
	if l.run.State.Ended() || l.outcome == OutcomeKept || l.glance(ctx) {
		return nil
	}
	runs, err := l.host.inspect(ctx, l.ref(), l.host.retryFor())
	if err != nil {
		l.outcome, l.possible = "", true
		return fmt.Errorf("it started, but was not seen to outlive the session: %w", err)
	}
	tail := l.run.LogTail
	if l.run = l.host.runOf(runs[0]); l.run.LogTail == nil {
		l.run.LogTail = tail
	}
	if l.run.State == Lost {
		return &fault.Error{
			Text: "the run did not outlive the session that launched it: " + l.run.Reason,
			Hint: "try --detach task, and test it with castoff check",
		}
	}
	return nil
}

// glance saves the start of a PowerShell when all is well. It is not for a method
// that the user chose, which may have left the supervisor in a job object: the end
// of the session could then be slower than the glance.
func (l *launching) glance(ctx context.Context) bool {
	h := l.host
	if h.conn == nil || l.run.State != Running || l.plan.request.Detach != "auto" {
		return false
	}
	alive, err := powershell.Alive(ctx, h.conn, l.run.HeartbeatPath)
	if err != nil {
		h.debugf("%v; inspecting the run", err)
		_ = h.Close() // It has failed already.
	}
	return alive
}
