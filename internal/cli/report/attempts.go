package report

import (
	"fmt"
	"strings"

	"github.com/castoff-cli/castoff/launcher"
)

// activity is a run's state, or between two attempts "retrying" or "rebooting".
func activity(run launcher.Run) string {
	for _, pause := range []string{"retrying", "rebooting"} {
		if run.State == launcher.Running && strings.HasPrefix(run.Reason, pause) {
			return pause
		}
	}
	return spaced(run.State)
}

// whichAttempt reads "stage 2, attempt 3", and leaves out a number that is 1.
func whichAttempt(run launcher.Run) (facts []string) {
	if run.Stage > 1 {
		facts = append(facts, fmt.Sprintf("stage %d", run.Stage))
	}
	if run.Attempt > 1 {
		facts = append(facts, fmt.Sprintf("attempt %d", run.Attempt))
	}
	return facts
}

// attemptNews tells of a pause or an attempt that has begun since the run was last seen, or is "".
func (s Style) attemptNews(before, run launcher.Run) string {
	another := before.Stage != 0 && (run.Stage != before.Stage || run.Attempt != before.Attempt)
	paused := activity(run) != spaced(run.State)
	switch {
	case paused && (another || activity(run) != activity(before)),
		activity(run) == "rebooting" && run.Reason != before.Reason:
		return run.Name + " " + run.Reason
	case another:
		return s.describe(spaced(run.State), run)
	}
	return ""
}
