package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/castoff-cli/castoff/internal/cli/screen"
	"github.com/castoff-cli/castoff/internal/host/protocol"
	"github.com/castoff-cli/castoff/launcher"
)

const notStarted = "The payload did not start."

// A visit is one operation of a resource on its host.
type visit struct {
	*settings
	shared *shared
	conn   *launcher.Host
	diags  *diag.Diagnostics
	began  time.Time
}

// visit connects to nothing yet. The caller must end the visit.
func (p *shared) visit(ctx context.Context, s *settings, diags *diag.Diagnostics) (*visit, error) {
	conn, err := p.host(s)
	if err != nil {
		return nil, err
	}
	v := &visit{s, p, conn, diags, time.Now()}
	conn.OnWarning = func(text string) { v.warn(launcher.Run{}, "Note on job "+v.subject(), sentence(s.reword(text))) }
	conn.OnDebug = func(line string) {
		tflog.Debug(ctx, p.mask(line), map[string]any{"host": s.host, "job": s.request.Name})
	}
	return v, nil
}

// begin is visit for an operation that fails with bad settings. It then returns nil.
func (p *shared) begin(ctx context.Context, of func(*settings) []group, own object, diags *diag.Diagnostics) *visit {
	s, problems := p.settings(of, own)
	if diags.Append(problems...); diags.HasError() {
		return nil
	}
	v, err := p.visit(ctx, s, diags)
	if err != nil {
		diags.Append(s.invalid(err))
	}
	return v
}

func (v *visit) end() {
	_ = v.conn.Close() // Every result is in.
	v.shared.mu.Lock()
	defer v.shared.mu.Unlock()
	for _, text := range v.shared.warnings {
		v.diags.AddWarning("Note on logging in", sentence(v.reword(text)))
	}
	v.shared.warnings = nil
}

func (v *visit) subject() string { return v.request.Name + " on " + v.host }

func (v *visit) ref(id string) launcher.Ref { return launcher.Ref{Name: v.request.Name, Run: id} }

func (v *visit) warn(run launcher.Run, summary string, details ...string) {
	v.diags.AddWarning(summary, paragraphs(v.shared.mask(paragraphs(details...)), v.facts(run)))
}

// fail reports err, or else the run's bad end.
func (v *visit) fail(ctx context.Context, run launcher.Run, err error, advice string) {
	summary, cause := "Job "+v.subject()+" "+ending(run), ""
	switch {
	case ctx.Err() != nil:
		summary = "Interrupted at job " + v.subject()
	case errors.Is(err, launcher.ErrNotReady):
		summary, cause = "Job "+v.subject()+" is not ready", v.explain(err)
	case err != nil && advice == notStarted:
		summary, cause = "Cannot start job "+v.subject(), v.explain(err)
	case err != nil:
		summary, cause = "No result from job "+v.subject(), v.explain(err)
	}
	tail := ""
	if lines := v.lastLines(ctx, run); len(lines) > 0 {
		tail = "The log ends:\n" + strings.TrimSuffix(screen.PrefixLines("  | ", v.shared.mask(strings.Join(lines, "\n"))), "\n")
	}
	v.diags.Append(v.blame(err, summary, paragraphs(v.shared.mask(cause), v.facts(run), tail, advice)))
}

// lastLines asks the host only if that was in touch a moment ago.
func (v *visit) lastLines(ctx context.Context, run launcher.Run) []string {
	if run.LogTail != nil || run.State == "" {
		return run.LogTail
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	v.conn.WaitForHost = 0
	runs, err := v.conn.List(ctx, v.ref(run.ID), launcher.ListOptions{Tail: protocol.TailLines})
	if err != nil || len(runs) == 0 {
		return nil
	}
	return runs[0].LogTail
}

// look returns the run as it is now, even if only its success is still remembered.
func (v *visit) look(ctx context.Context, id string) (launcher.Run, error) {
	run, err := v.conn.Outputs(ctx, launcher.Ref{Name: v.request.Name, Run: id, Partial: true})
	if err != nil && run.ID != "" {
		run.Outputs, run.OutputWarnings, err = nil, []string{err.Error()}, nil
	}
	return run, err
}

// inTime calls the host, for what is left of the timeout.
func (v *visit) inTime(ctx context.Context, call func(context.Context) (launcher.Run, error)) (launcher.Run, error) {
	if v.timeout == 0 {
		return call(ctx)
	}
	limited, cancel := context.WithDeadline(ctx, v.began.Add(v.timeout))
	defer cancel()
	run, err := call(limited)
	switch {
	case err == nil || limited.Err() == nil:
	case run.State == "":
		err = fmt.Errorf("the host gave no answer within the `timeout` of %v", v.timeout)
	default:
		err = fmt.Errorf("the wait did not end within the `timeout` of %v, and the job is left as it is", v.timeout)
	}
	return run, err
}

// await returns the run once it has ended. With an error it still has the id.
func (v *visit) await(ctx context.Context, id string) (launcher.Run, error) {
	run, err := v.inTime(ctx, func(ctx context.Context) (launcher.Run, error) { return v.conn.Wait(ctx, v.ref(id)) })
	if errors.Is(err, launcher.ErrNoJob) {
		if pruned, lookErr := v.look(ctx, id); lookErr == nil && pruned.State.Ended() {
			return pruned, nil
		}
	}
	run.ID = cmp.Or(run.ID, id)
	return run, err
}

// observed lists the attributes that record sets.
var observed = []string{"run_id", "state", "exit_code", "outputs", "log_path"}

func (v *visit) record(state object, run launcher.Run) {
	outputs := map[string]tftypes.Value{}
	for key, value := range run.Outputs {
		outputs[key] = tftypes.NewValue(tftypes.String, value)
	}
	for _, text := range run.OutputWarnings {
		v.warn(run, "Job "+v.subject()+" has outputs that cannot be read", sentence(text))
	}
	state.set("run_id", run.ID)
	state.set("state", string(run.State))
	state.set("exit_code", run.ExitCode)
	state.set("outputs", outputs)
	state.set("log_path", run.LogPath)
}

func endedBadly(run launcher.Run) bool { return errors.Is(run.Err(), launcher.ErrJobFailed) }
