package launcher

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/castoff-cli/castoff/internal/fault"
	"github.com/castoff-cli/castoff/internal/host/protocol"
)

// A State says how a run is doing, or how it ended.
type State string

// The states of a run.
const (
	// Queued runs have not started their payload yet.
	Queued State = "queued"
	// Running runs have a live supervisor and a fresh heartbeat, or wait for their
	// boot hook. Between two attempts Run.Reason begins with "retrying" or "rebooting".
	Running State = "running"
	// Stalled runs have a live supervisor that has missed three heartbeats.
	Stalled State = "stalled"
	// Succeeded runs exited with code 0, or with one of Request.OKCodes.
	Succeeded State = "succeeded"
	// Failed runs exited with another code.
	Failed State = "failed"
	// Stopped runs were stopped, or cancelled while queued.
	Stopped State = "stopped"
	// TimedOut runs reached their time limit or their idle limit.
	TimedOut State = "timed_out"
	// Lost runs have neither a supervisor nor a result. Run.Reason says more.
	Lost State = "lost"
)

// Ended reports whether there is nothing more to wait for.
func (s State) Ended() bool {
	return s == Succeeded || s == Failed || s == Stopped || s == TimedOut || s == Lost
}

// A Run is one execution of a job, as its host last reported it. Fields that do
// not apply are zero. Times and ages come from the host's clock.
type Run struct {
	Name   string
	ID     string
	State  State
	Method Method
	// PID is the payload's, in its latest attempt.
	PID int
	// Stage and Attempt number the payload's latest start, from 1. A reboot that it
	// asks for begins a new stage, and a retry a new attempt within the stage.
	Stage, Attempt int
	// ExitCode is the payload's: 128+N for signal N, and any 32 bits on Windows.
	ExitCode *int64
	// HeartbeatAge is set while the supervisor lives.
	HeartbeatAge *time.Duration
	// Beat is set with it, and changes with every heartbeat.
	Beat string
	// OutputAge is how long ago the log last grew. [Host.List] and [Host.Status]
	// set it while the payload lives. A wait tells it to [Host.OnRun] every few seconds.
	OutputAge *time.Duration

	// Command is the payload with its arguments, cut to 4 KiB, and StartedBy the
	// client's user@machine. They are empty if an older castoff launched the run.
	Command, StartedBy string
	// Request is the [Plan.RequestID]. Variables are the names of the run's variables, and Limits
	// has its time_limit, idle_limit, log_limit, retries and reboots. An earlier release's run has none.
	Request   string
	Variables []string
	Limits    map[string]string
	// Owner is Request.Owner.
	Owner string
	// Service is set if the run was launched with Request.Ready.
	Service bool
	// Daemons counts the processes that a run which has ended has left. [Host.List] and [Host.Status] set it.
	Daemons int

	// Position is a queued run's place among those that wait; 1 is next.
	Position int
	// Ahead counts the live runs before a queued run, started or not.
	Ahead int
	// Waited is how long a queued run has waited.
	Waited time.Duration

	StartedAt time.Time
	EndedAt   time.Time
	// SeenAt is when the host answered [Host.List] or [Host.Status].
	SeenAt time.Time

	// LogPath and HeartbeatPath are on the host.
	LogPath       string
	HeartbeatPath string
	// Reason explains a state that needs it.
	Reason string
	// LogTail holds the last log lines of a run that was seen to end badly, or was
	// not ready, masked as Request.Masked says. Only the Host that launched a run can mask them,
	// so others get none if there is anything to mask. Those that [ListOptions] ask for are unchanged.
	LogTail []string
	// Masked says that the log may hold values to keep out of lines that nobody asked for.
	// So may that of an earlier release's run.
	Masked bool

	// Outputs are what the payload has written to $CASTOFF_OUTPUT so far. Launch,
	// Wait, Logs, Outputs and a Status that names its job report them.
	Outputs map[string]string
	// OutputWarnings name the lines of that file that could not be read.
	OutputWarnings []string
}

// Err is nil only if the run has succeeded. It holds [ErrJobFailed] if the run has
// ended in any other way, and [ErrNotEnded] if it is live or its state is not known.
func (r Run) Err() error {
	if r.State == Succeeded {
		return nil
	}
	if !r.State.Ended() {
		return fmt.Errorf("%s %w", r.Name, ErrNotEnded)
	}
	text := r.Name + " " + strings.ReplaceAll(string(r.State), "_", " ")
	if r.State == Failed && r.ExitCode != nil {
		text += fmt.Sprint(" with exit code ", *r.ExitCode)
	}
	if r.Reason != "" {
		text += ": " + r.Reason
	}
	return &fault.Error{Text: text, Cause: ErrJobFailed}
}

// beatSlack allows for a clock that counts whole seconds, and for the time
// that writing a heartbeat takes.
const beatSlack = time.Second

const logGap = "some of its output may be missing from the log"

func newRun(f *protocol.Facts) Run {
	r := Run{
		Name: f.Name, ID: f.ID, Method: Method(f.Method), PID: f.PID, ExitCode: f.PayloadCode(),
		Stage: f.Stage, Attempt: f.Attempt,
		StartedAt: f.Started, EndedAt: f.Ended, LogTail: f.Tail, Command: f.Command, StartedBy: f.StartedBy,
		Request: f.Details.Request, Variables: f.Details.Variables, Limits: f.Details.Limits, Service: f.Details.Service, Daemons: f.Daemons,
		Owner: f.Details.Owner, Masked: f.Details.Masked || f.Details.Request == "",
	}
	if r.State, r.Reason = stateOf(f); f.Gap && r.Reason == "" {
		r.Reason = logGap
	}
	r.Outputs, r.OutputWarnings = f.Output.Parse(!r.State.Ended())
	if pruned := strings.HasSuffix(f.Path, "retained-"+f.ID); f.Path != "" && !f.Deleted && !pruned {
		separator := `\`
		if strings.HasPrefix(f.Path, "/") {
			separator = "/"
		}
		r.LogPath, r.HeartbeatPath = f.Path+separator+"log", f.Path+separator+"heartbeat"
	}
	if !r.State.Ended() && f.Beat != "" {
		r.HeartbeatAge, r.Beat = new(f.BeatAge), f.Beat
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
	case f.IdleLimit > 0:
		reason = "it printed nothing for " + f.IdleLimit.String() + ", its --idle-limit"
	case f.Stop == "timed_out" && blocker(f) != "":
		reason = "its reboot was still waiting for " + blocker(f)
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
		return Failed, cmp.Or(whyFailed(f), reason)
	case f.Deleted || !f.SupervisorAlive && !f.LauncherAlive:
		return Lost, whyLost(f)
	case awaitsBoot(f):
		return Running, whyPaused(f)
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
	case f.Flushing:
		return Running, "the payload has exited with 0, and its writes are being flushed to disk"
	}
	return Running, whyPaused(f)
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
	case f.MayReboot && f.Pause == "" && f.PID != 0 && (f.Rebooted || f.Shutdown):
		return "the host rebooted or shut down while the payload ran; to ask for a reboot, a payload exits with 194, and does not call reboot or shutdown"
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
