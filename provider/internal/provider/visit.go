package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/hashicorp/terraform-plugin-log/tflog"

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
	relay  logRelay
}

// A keyUse says whether a visit may add a new host's key to known_hosts. A refresh or a destroy
// must not: it may be about to see the last of that machine, whose successor would then be rejected.
type keyUse bool

const mayRecordKeys, recordNoKeys keyUse = true, false

// visit connects to nothing yet. The caller must end the visit.
func (p *shared) visit(ctx context.Context, s *settings, keys keyUse, diags *diag.Diagnostics) (*visit, error) {
	s.config.RecordNoKeys = keys == recordNoKeys
	conn, err := p.host(s)
	if err != nil {
		return nil, err
	}
	v := &visit{settings: s, shared: p, conn: conn, diags: diags, began: time.Now()}
	ctx = tflog.SetField(tflog.SetField(ctx, "host", s.host), "job", s.request.Name)
	conn.OnWarning = func(text string) { v.warn(launcher.Run{}, "Note on job "+v.subject(), sentence(s.reword(text))) }
	conn.OnDebug = func(line string) { tflog.Debug(ctx, line) }
	conn.OnRun = func(run launcher.Run) { v.relayLog(ctx, run) }
	return v, nil
}

// begin is visit for an operation that fails with bad settings. It then returns nil.
func (p *shared) begin(ctx context.Context, of func(*settings) []group, own object, keys keyUse, diags *diag.Diagnostics) *visit {
	s, problems := p.settings(of, own)
	if diags.Append(problems...); diags.HasError() {
		return nil
	}
	v, err := p.visit(ctx, s, keys, diags)
	if err != nil {
		diags.Append(s.invalid(err))
	}
	return v
}

func (v *visit) end() {
	v.relay.finish()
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
	v.diags.AddWarning(summary, paragraphs(paragraphs(details...), v.facts(run)))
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
	v.diags.Append(v.blame(err, summary, paragraphs(cause, v.facts(run), v.logEnd(ctx, run), advice)))
}

// runs returns all that the host has of the job, oldest first.
func (v *visit) runs(ctx context.Context) ([]launcher.Run, error) {
	runs, err := v.conn.List(ctx, v.ref(""), launcher.ListOptions{All: true})
	if errors.Is(err, launcher.ErrNoJob) {
		return nil, nil
	}
	return runs, err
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
