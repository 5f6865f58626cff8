package protocol

import (
	"strconv"
	"strings"
	"time"
)

// TailLines is how many of its log's last lines come with a run that has ended badly.
const TailLines = 10

const (
	maxFactText = 4096
	clockTick   = 10 * time.Millisecond
)

// Facts are what a host reports of one run: its record, and what the host saw
// when it looked.
type Facts struct {
	Name, ID, Path string
	// Command and StartedBy are empty for a run that an older castoff launched.
	Command, StartedBy string
	Details            Details
	// MaxTail is how many lines Tail keeps, if that is more than usual.
	MaxTail int

	// Whole is set once the lines that a launcher writes have all been read.
	Whole            bool
	Created, Now     time.Time
	Heartbeat        time.Duration
	Method           string
	Void, Cancelled  bool
	PID              int
	Started, Ended   time.Time
	Stop             string
	Shutdown, Exited bool
	// Flushing is set once a --once payload has exited with 0, and its writes go to disk.
	Flushing bool
	// IdleLimit is set if that is what ended the run.
	IdleLimit time.Duration
	// Gap is set once some of the payload's output could not be logged.
	Gap bool
	// Swept is set once a stop has finished, and Survivors if the last one left processes.
	Swept, Survivors bool
	// Code is nil if the payload never ran.
	Code *int64
	Attempts

	SupervisorAlive, PayloadAlive, LauncherAlive bool
	Rebooted, Deleted                            bool
	// Beat is the heartbeat's content, or empty if none could be read.
	Beat                string
	BeatAge             time.Duration
	Ahead, WaitingAhead int
	Tail                []string
	// Superseded is set if rm has taken a later run of the job.
	Superseded bool
	// Daemons counts the processes of a run that has ended.
	Daemons int

	Output OutputFile

	seen     uint
	survivor bool // since the last "swept"
}

// NewFacts starts a block from the text of its "run" line.
func NewFacts(text string) *Facts {
	w := words(strings.Fields(clip(text)))
	return &Facts{Name: w.text(0), ID: w.text(1)}
}

// Add takes one line of the block. It skips what it does not know.
func (f *Facts) Add(kind, text string) {
	switch kind {
	case "output":
		f.Output = newOutputFile(text)
	case "path":
		f.Path = clip(text)
	case "record":
		f.addRecord(strings.Fields(clip(text)))
	case "fact":
		f.addFact(strings.Fields(clip(text)))
	case "command":
		f.Command = decodeNote(text)
	case "details":
		f.Details = parseDetails(clip(text))
	case "by":
		f.StartedBy = decodeNote(text)
	case "tail":
		f.Tail = append(f.Tail[max(0, len(f.Tail)-max(f.MaxTail, TailLines)+1):], clip(text))
	}
}

// ParseTime reads a host's time, which is zero if it is malformed.
func ParseTime(text string) time.Time { return words{text}.time(0) }

// Kinds of record line of which only the first counts.
var claims = map[string]uint{
	"created": 1 << 0, "request": 1 << 1, "supervisor": 1 << 2, "payload": 1 << 3, "stop": 1 << 4, "exit": 1 << 5,
}

func (f *Facts) addRecord(w words) {
	kind := w.text(0)
	if f.seen&claims[kind] != 0 {
		return
	}
	f.seen |= claims[kind]
	switch kind {
	case "created":
		f.Created = w.time(1)
	case "request":
		f.Heartbeat = time.Duration(w.count(2)) * time.Millisecond
	case "launcher":
		f.Whole = true
	case "supervisor":
		f.Void, f.Method = w.text(1) == "void", w.text(3)
	case "payload":
		f.Void = f.Void || w.text(1) == "void"
		f.Cancelled, f.PID, f.Started = w.text(1) == "cancelled", int(w.count(1)), w.time(3)
		f.Stage = min(f.PID, 1)
		f.Attempt = f.Stage
	case "stop":
		if !f.Exited {
			if f.Stop = w.text(1); w.text(4) == "idle" {
				f.IdleLimit = time.Duration(w.count(5)) * clockTick
			}
		}
	case "survivor":
		f.survivor = true
	case "swept":
		f.Swept, f.Survivors, f.survivor = true, f.survivor, false
	case "flushing":
		f.Flushing = true
	case "gap":
		f.Gap = true
	case "shutdown":
		f.Shutdown = true
	case "exit":
		f.Exited, f.Ended, f.Code = true, w.time(2), w.code(1)
	default:
		f.addAttempts(w)
	}
}

func (f *Facts) addFact(w words) {
	switch w.text(0) {
	case "supervisor":
		f.SupervisorAlive = true
	case "payload":
		f.PayloadAlive = true
	case "launcher":
		f.LauncherAlive = true
	case "rebooted":
		f.Rebooted = true
	case "deleted":
		f.Deleted = true
	case "beat":
		f.Beat, f.BeatAge = w.text(1), time.Duration(w.count(2))*clockTick
	case "ahead":
		f.Ahead, f.WaitingAhead = int(w.count(1)), int(w.count(2))
	case "daemons":
		f.Daemons = int(w.count(1))
	case "now":
		f.Now = w.time(1)
	}
}

// clip copies, so that a short fact does not keep a long line in memory.
func clip(text string) string { return strings.Clone(text[:min(len(text), maxFactText)]) }

// words are the fields of a line. One that is missing or malformed reads as zero.
type words []string

func (w words) text(i int) string {
	if i < len(w) {
		return w[i]
	}
	return ""
}

// count reads a number that is small enough for a date, or to scale to a Duration.
func (w words) count(i int) int64 {
	n, err := strconv.ParseUint(w.text(i), 10, 37)
	if err != nil {
		return 0
	}
	return int64(n)
}

func (w words) time(i int) time.Time {
	if n := w.count(i); n > 0 {
		return time.Unix(n, 0).UTC()
	}
	return time.Time{}
}
