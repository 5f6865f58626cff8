package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/castoff-cli/castoff/launcher"

	"github.com/castoff-cli/castoff/internal/fault"
	"github.com/castoff-cli/castoff/internal/host/protocol"
)

// maxProbeLog is far more than a probe writes.
const maxProbeLog = 1 << 20

// seeBeats looks at ref until each named job has shown that many heartbeats. It
// returns the trouble with those that have not.
func seeBeats(ctx context.Context, h *launcher.Host, ref launcher.Ref, beats int, patience time.Duration, names ...string) map[string]error {
	troubles, seen := map[string]error{}, map[string][]string{}
	pending := slices.Clone(names)
	for deadline := time.Now().Add(patience); ; {
		all, err := h.List(ctx, ref, launcher.ListOptions{Tail: protocol.TailLines})
		pending = slices.DeleteFunc(pending, func(name string) bool {
			at := slices.IndexFunc(all, func(r launcher.Run) bool { return r.Name == name })
			if at >= 0 && all[at].Beat != "" && !slices.Contains(seen[name], all[at].Beat) {
				seen[name] = append(seen[name], all[at].Beat)
			}
			switch {
			case err != nil:
				troubles[name] = err
			case at < 0:
				troubles[name] = errors.New("the probe is not among the host's jobs after the disconnect")
			case all[at].State.Ended():
				troubles[name] = &fault.Error{
					Text: "the probe did not survive the disconnect: " + describeEnd(all[at]),
					Hint: "something on this host ends a session's processes; try --sudo without --as on Unix, or --detach task on Windows",
				}
			case len(seen[name]) >= beats:
			case len(seen[name]) < 2 && time.Now().After(deadline), time.Since(deadline) > patience:
				troubles[name] = errors.New("the probe is alive after the disconnect, but its heartbeat does not advance")
			default:
				return false
			}
			return true
		})
		if len(pending) == 0 {
			return troubles
		}
		pause(ctx, 2*probeHeartbeat)
	}
}

// describeEnd reads "it is failed with exit code 1: the last lines of its log".
func describeEnd(run launcher.Run) string {
	text := "it is " + string(run.State)
	if run.State == launcher.Failed && run.ExitCode != nil {
		text = fmt.Sprintf("it exited with %d", *run.ExitCode)
	}
	for _, more := range []string{run.Reason, strings.Join(run.LogTail, " | ")} {
		if more != "" {
			text += ": " + more
		}
	}
	return text
}

// A probeLog is a probe's output. Its lines of note read "probe KEY TEXT".
type probeLog string

func (l *probeLog) Write(data []byte) (int, error) {
	if len(*l)+len(data) > maxProbeLog {
		return 0, errors.New("the log is longer than a probe's can be")
	}
	*l += probeLog(data)
	return len(data), nil
}

func (l probeLog) get(key string) (text string, found bool) {
	for line := range strings.Lines(string(l)) {
		if text, found := strings.CutPrefix(strings.TrimRight(line, "\r\n")+" ", "probe "+key+" "); found {
			return strings.TrimSpace(text), true
		}
	}
	return "", false
}

// last is the end of the log, on one line.
func (l probeLog) last() string {
	const most = 300
	text := strings.Join(strings.Fields(string(l)), " ")
	return strings.ToValidUTF8(text[max(0, len(text)-most):], "")
}

func isWaiting(l probeLog) bool {
	_, found := l.get("waiting")
	return found
}

// readLog gives up sooner than Logs, which takes a host program that crashes for a host that is rebooting.
func readLog(ctx context.Context, h *launcher.Host, ref launcher.Ref, patience time.Duration) (log probeLog, err error) {
	bounded, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if _, err = h.Logs(bounded, ref, &log, launcher.LogOptions{}); err != nil && bounded.Err() != nil && ctx.Err() == nil {
		err = fmt.Errorf("logs did not finish within %v", patience)
	}
	return log, err
}

// awaitLog reads the log until it is as wanted, or else fails with the complaint.
func awaitLog(ctx context.Context, h *launcher.Host, ref launcher.Ref, patience time.Duration, complaint string, wanted func(probeLog) bool) (probeLog, error) {
	for deadline := time.Now().Add(patience); ; {
		log, err := readLog(ctx, h, ref, patience)
		switch {
		case err != nil || wanted(log):
			return log, err
		case time.Now().After(deadline):
			return log, fmt.Errorf("%s, which ends with %q", complaint, log.last())
		}
		pause(ctx, time.Second)
	}
}
