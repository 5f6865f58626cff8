package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/castoff-cli/castoff/internal/work"
	"github.com/castoff-cli/castoff/launcher"
	"github.com/castoff-cli/castoff/transport"
)

// An object is one line of --json. Programs depend on these names.
type object struct {
	Host          string            `json:"host"`
	Name          string            `json:"name,omitempty"`
	Run           string            `json:"run,omitempty"`
	Outcome       launcher.Outcome  `json:"outcome,omitempty"`
	Would         string            `json:"would,omitempty"`
	Batch         int               `json:"batch,omitempty"`
	State         launcher.State    `json:"state,omitempty"`
	PID           int               `json:"pid,omitempty"`
	Method        launcher.Method   `json:"method,omitempty"`
	HeartbeatAge  *float64          `json:"heartbeat_age_s,omitempty"`
	OutputAge     *float64          `json:"output_age_s,omitempty"`
	ExitCode      *int64            `json:"exit_code,omitempty"`
	Position      int               `json:"position,omitempty"`
	StartedAt     string            `json:"started_at,omitempty"`
	EndedAt       string            `json:"ended_at,omitempty"`
	LogPath       string            `json:"log_path,omitempty"`
	HeartbeatPath string            `json:"heartbeat_path,omitempty"`
	Command       string            `json:"command,omitempty"`
	StartedBy     string            `json:"started_by,omitempty"`
	Request       string            `json:"request,omitempty"`
	Variables     []string          `json:"variables,omitempty"`
	Limits        map[string]string `json:"limits,omitempty"`
	Daemons       int               `json:"daemons,omitempty"`
	Differs       []string          `json:"differs,omitempty"`
	Stage         int               `json:"stage,omitempty"`
	Attempt       int               `json:"attempt,omitempty"`
	Reason        string            `json:"reason,omitempty"`
	LogTail       []string          `json:"log_tail,omitempty"`
	Unchanged     bool              `json:"unchanged,omitempty"`
	OS            transport.OS      `json:"os,omitempty"`
	System        string            `json:"system,omitempty"`
	Notes         []string          `json:"notes,omitempty"`
	Probes        []probe           `json:"probes,omitempty"`
	Error         string            `json:"error,omitempty"`
	Hint          string            `json:"hint,omitempty"`

	Outputs map[string]string `json:"outputs,omitempty"`
	*fetched
	Selected int `json:"selected,omitempty"`
}

// appendObjects appends an object for each of a result's runs, or one if it has none.
func (r *Reporter) appendObjects(out []byte, result work.Result) []byte {
	base := object{Host: r.Hosts[result.Index].Name, Name: r.Job, Outcome: result.Outcome, Differs: result.Differs}
	if r.Launches || r.Previews {
		base.Request, base.Batch = r.Request(), r.batchOf(result.Index)
	}
	if r.Launches || r.Shows != Table && !r.alone() {
		base.Selected = len(r.Hosts)
	}
	// A launch that was confirmed before the interrupt is done, and -l @FILE must not pick it again.
	if result.Err != nil && (!cutShort(result) || !confirmed(result) || result.CancelErr != nil) {
		base.Error, base.Hint = r.trouble(result), r.hint(result)
	}
	if report := result.Report; report != nil {
		base.OS, base.System, base.Method, base.Notes = report.OS, report.System, report.Method, report.Notes
		base.Probes = probesOf(report)
	}
	for _, name := range result.Removed {
		out = AppendJSON(out, object{Host: base.Host, Name: name, Run: r.RunID})
	}
	if len(result.Removed) > 0 && result.Err == nil {
		return out
	}
	base.Unchanged = result.Needless
	if len(result.Runs) == 0 && (result.Err != nil || r.Shows != Table) {
		if base.Run = r.RunID; result.Preview != nil {
			base.Would, base.Run = result.Preview.Would, result.Preview.Run
		}
		return AppendJSON(out, base)
	}
	for _, run := range result.Runs {
		o := base
		o.Name, o.Run, o.State, o.PID, o.Method = run.Name, run.ID, run.State, run.PID, run.Method
		o.ExitCode, o.Position, o.Reason, o.LogTail = run.ExitCode, run.Position, run.Reason, run.LogTail
		o.Stage, o.Attempt = run.Stage, run.Attempt
		o.StartedAt, o.EndedAt = timestamp(run.StartedAt), timestamp(run.EndedAt)
		o.LogPath, o.HeartbeatPath = run.LogPath, run.HeartbeatPath
		o.Command, o.StartedBy, o.Request, o.Daemons = run.Command, run.StartedBy, cmp.Or(run.Request, base.Request), run.Daemons
		if r.History {
			o.Variables, o.Limits = run.Variables, run.Limits
		}
		o.HeartbeatAge, o.OutputAge = seconds(run.HeartbeatAge), seconds(run.OutputAge)
		o.Outputs, o.fetched = run.Outputs, fetchedOf(result)
		out = AppendJSON(out, o)
	}
	return out
}

func seconds(d *time.Duration) *float64 {
	if d == nil {
		return nil
	}
	return new(float64(d.Milliseconds()) / 1000)
}

func timestamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

// appendLogJSON appends one line of a log. Joining the lines gives the log's bytes.
func appendLogJSON(out []byte, host, job string, line []byte) []byte {
	o := struct {
		Host   string `json:"host"`
		Name   string `json:"name"`
		Text   string `json:"log,omitempty"`
		Binary []byte `json:"log_base64,omitempty"`
	}{Host: host, Name: job}
	if utf8.Valid(line) {
		o.Text = string(line)
	} else {
		o.Binary = line
	}
	return AppendJSON(out, o)
}

// AppendJSON appends value as one line that is safe to show on a terminal.
func AppendJSON(out []byte, value any) []byte {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Only strings and finite numbers are passed.
	// encoding/json leaves DEL, the C1 controls and the marks that reorder text.
	for _, r := range line.String() {
		if r > '~' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			out = fmt.Appendf(out, `\u%04x`, r)
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
	return out
}
