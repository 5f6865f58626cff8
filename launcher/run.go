package launcher

import (
	"strings"
	"time"

	"github.com/castoff-cli/castoff/internal/protocol"
)

// A State says how a run is doing, or how it ended.
type State string

// The states of a run.
const (
	// Queued runs have not started their payload yet.
	Queued State = "queued"
	// Running runs have a live supervisor and a fresh heartbeat.
	Running State = "running"
	// Stalled runs have a live supervisor that has missed three heartbeats.
	Stalled State = "stalled"
	// Succeeded runs exited with code 0.
	Succeeded State = "succeeded"
	// Failed runs exited with another code.
	Failed State = "failed"
	// Stopped runs were stopped, or cancelled while queued.
	Stopped State = "stopped"
	// TimedOut runs reached their time limit.
	TimedOut State = "timed_out"
	// Lost runs have neither a supervisor nor a result. Run.Reason says more.
	Lost State = "lost"
)

// Ended reports whether there is nothing more to wait for.
func (s State) Ended() bool {
	return s != "" && s != Queued && s != Running && s != Stalled
}

// A Run is one execution of a job, as its host last reported it. Fields that do
// not apply are zero. Times and ages come from the host's clock.
type Run struct {
	Name   string
	ID     string
	State  State
	Method Method
	// PID is the payload's.
	PID int
	// ExitCode is the payload's: 128+N for signal N, and any 32 bits on Windows.
	ExitCode *int64
	// HeartbeatAge is set while the supervisor lives.
	HeartbeatAge *time.Duration

	// Position is a queued run's place among those that wait; 1 is next.
	Position int
	// Ahead counts the live runs before a queued run, started or not.
	Ahead int
	// Waited is how long a queued run has waited.
	Waited time.Duration

	StartedAt time.Time
	EndedAt   time.Time

	// LogPath and HeartbeatPath are on the host.
	LogPath       string
	HeartbeatPath string
	// Reason explains a state that needs it.
	Reason string
	// LogTail holds the last log lines of a launch that ended badly or was not ready.
	LogTail []string
}

// beatSlack allows for a clock that counts whole seconds, and for the time
// that writing a heartbeat takes.
const beatSlack = time.Second

func newRun(f *protocol.Facts) Run {
	r := Run{
		Name: f.Name, ID: f.ID, Method: Method(f.Method), PID: f.PID, ExitCode: f.Code,
		StartedAt: f.Started, EndedAt: f.Ended, LogTail: f.Tail,
	}
	r.State, r.Reason = stateOf(f)
	if f.Path != "" && !f.Deleted {
		separator := `\`
		if strings.HasPrefix(f.Path, "/") {
			separator = "/"
		}
		r.LogPath, r.HeartbeatPath = f.Path+separator+"log", f.Path+separator+"heartbeat"
	}
	if !r.State.Ended() && f.Beat != "" {
		r.HeartbeatAge = new(f.BeatAge)
	}
	if !r.State.Ended() && f.PID == 0 {
		r.Position, r.Ahead = f.WaitingAhead+1, f.Ahead
		if !f.Created.IsZero() && f.Now.After(f.Created) {
			r.Waited = f.Now.Sub(f.Created)
		}
	}
	return r
}

func stateOf(f *protocol.Facts) (state State, reason string) {
	over := f.Exited || !f.SupervisorAlive && !f.PayloadAlive && !f.LauncherAlive
	switch {
	case f.Survivors:
		reason = "some of its processes could not be ended"
	case f.Swept && f.Stop == "":
		reason = "the processes that it left have been stopped"
	}
	switch {
	case f.Cancelled:
		return Stopped, "cancelled before it started"
	case over && f.Stop == string(TimedOut):
		return TimedOut, reason
	case over && f.Stop != "":
		return Stopped, reason
	case f.Exited && f.Code == nil:
		return Failed, "the payload never started; the log says why"
	case f.Exited && *f.Code == 0:
		return Succeeded, reason
	case f.Exited:
		return Failed, reason
	case f.Deleted || !f.SupervisorAlive && !f.LauncherAlive:
		return Lost, whyLost(f)
	case f.LauncherAlive:
		return Queued, "it is being launched"
	case f.Beat == "":
		return Stalled, "the supervisor is alive, but its heartbeat cannot be read"
	case f.BeatAge > 3*f.Heartbeat+beatSlack:
		return Stalled, "the supervisor is alive, but has missed three heartbeats"
	case f.PID == 0:
		return Queued, ""
	case f.Stop != "":
		return Running, "it is being stopped"
	}
	return Running, ""
}

// loseTouch drops what may have changed since the host was last heard. A queued
// run keeps its state, by which a caller knows to cancel it.
func (r *Run) loseTouch() {
	if r.HeartbeatAge = nil; r.State != Queued && !r.State.Ended() {
		r.State = ""
	}
}

func whyLost(f *protocol.Facts) string {
	cause := "the supervisor is gone"
	switch {
	case f.Deleted:
		cause = "its folder in the job directory was deleted"
	case f.Rebooted:
		return "the host rebooted"
	case f.Shutdown:
		return "the host is shutting down or rebooting"
	case !f.Whole:
		return "its record is incomplete"
	}
	switch {
	case f.PayloadAlive:
		return cause + "; the payload still runs"
	case f.Void:
		return cause + "; the payload never started"
	}
	return cause + ", and the payload is not running"
}

// holdsPlace reports whether the run is live: its payload may outlast a lost supervisor.
func holdsPlace(f *protocol.Facts) bool {
	return !f.Exited && !f.Cancelled && (f.SupervisorAlive || f.PayloadAlive || f.LauncherAlive)
}
