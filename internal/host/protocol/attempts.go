package protocol

import (
	"strconv"
	"time"
)

// Attempts are the facts of a run whose payload may start more than once.
type Attempts struct {
	// Stage and Attempt number the payload's latest start, and are zero before the first.
	Stage, Attempt int
	// Pause is the kind of line that ended that attempt: "retry" or "reboot", and
	// "resumed" once a boot has followed. It is empty while the attempt goes on.
	Pause string
	// LastCode is the exit code that began the pause, if there was one.
	LastCode *int64
	// Due is the host's clock at the end of a retry's pause.
	Due time.Duration
	// BlockerKind and Blocker are what a requested reboot waits for: the words of the last "blocked" line.
	BlockerKind, Blocker string
	// MayReboot is set for a run that was launched with --reboots.
	MayReboot bool
	// Hooked is set while a boot hook may resume the run.
	Hooked bool
	// Failure is why castoff failed a run whose payload was to start again.
	Failure string

	ownCode *int64
}

func (f *Facts) addAttempts(w words) {
	switch kind := w.text(0); kind {
	case "attempt":
		if f.Stop == "" && !f.Exited {
			f.Stage, f.Attempt, f.PID, f.Pause = int(w.count(1)), int(w.count(2)), int(w.count(3)), ""
		}
	case "retry", "reboot":
		f.Pause, f.LastCode, f.Due = kind, w.code(1), time.Duration(w.count(2)+w.count(3))*clockTick
	case "resumed":
		if f.Stop == "" && f.Hooked {
			f.seen &^= claims["supervisor"]
			// A code that was judged during the shutdown is not the run's last.
			f.Pause, f.Shutdown, f.ownCode = kind, false, nil
			f.BlockerKind, f.Blocker = "", ""
		}
	case "blocked":
		f.BlockerKind, f.Blocker = w.text(1), w.text(2)
	case "reboots":
		f.MayReboot = true
	case "hook":
		f.Hooked = w.text(1) != "void"
	case "failure":
		f.Failure = w.text(1)
	case "code":
		f.ownCode = w.code(1)
	}
}

// PayloadCode is the payload's own exit code, which --ok-codes may have judged to be another.
func (f *Facts) PayloadCode() *int64 {
	if f.Code != nil && f.ownCode != nil {
		return f.ownCode
	}
	return f.Code
}

// UntilRetry is what is left of a retry's pause, by the host's clock.
func (f *Facts) UntilRetry() time.Duration {
	return max(f.Due-time.Duration(words{f.Beat}.count(0))*clockTick-f.BeatAge, 0)
}

func (w words) code(i int) *int64 {
	if code, err := strconv.ParseInt(w.text(i), 10, 64); err == nil {
		return &code
	}
	return nil
}
