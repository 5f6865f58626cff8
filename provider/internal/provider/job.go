package provider

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/castoff-cli/castoff/launcher"
)

const jobDoc = "A script, line or program that runs detached on one host. An apply that is interrupted leaves it running, " +
	"and the next apply finds the same run."

// destroyPatience tells a host that has gone from one that dropped a connection.
const destroyPatience = 10 * time.Second

type job struct{ *shared }

func (*job) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_job"
}

func (*job) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = resourceSchema(jobDoc, new(settings).ofJob())
}

// Create saves no state with an error. The resource would be tainted, and the
// next apply would stop the job and start it a second time.
func (j *job) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	v := j.begin(ctx, (*settings).ofJob, objectOf(req.Config.Raw), &resp.Diagnostics)
	if v == nil {
		return
	}
	defer v.end()
	state := objectOf(req.Plan.Raw)
	if v.launch(ctx, state, "", "It is not in the state, so `destroy` would leave it alone."); !resp.Diagnostics.HasError() {
		resp.State.Raw = state.like(req.Plan.Raw)
	}
}

// Update does what ModifyPlan has left unknown. With an error the prior state stays.
func (j *job) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	prior, state := objectOf(req.State.Raw), objectOf(req.Plan.Raw)
	if state.known("state") {
		resp.State.Raw = req.Plan.Raw
		return
	}
	v := j.begin(ctx, (*settings).ofJob, objectOf(req.Config.Raw), &resp.Diagnostics)
	if v == nil {
		return
	}
	defer v.end()
	if state.known("digest") {
		v.findAgain(ctx, state, prior)
	} else if v.launch(ctx, state, prior.text("run_id"), "") && resp.Diagnostics.HasError() {
		// The host is no longer as the prior state says, even if the change is taken back.
		prior.set("digest", nil)
		resp.State.Raw = prior.like(req.State.Raw)
	}
	if !resp.Diagnostics.HasError() {
		resp.State.Raw = state.like(req.Plan.Raw)
	}
}

// launch starts the run that follows the one called after, or finds it, and
// records it in state. It reports whether there may be such a run.
func (v *visit) launch(ctx context.Context, state object, after, note string) (launched bool) {
	digest, err := v.digest()
	var plan *launcher.Plan
	if v.request.OnceMode, v.request.IfRunning = launcher.OnceEver, v.policy(after); err == nil {
		plan, err = v.plan(after)
	}
	if err != nil {
		v.diags.Append(v.invalid(err))
		return false
	}
	unlock := v.lockJob()
	// The wait for readiness may be in a queue, behind a run that is to be destroyed.
	v.conn.OnRun = func(run launcher.Run) { v.claim(run.ID); unlock() }
	var result launcher.Launch
	run, err := v.inTime(ctx, func(ctx context.Context) (_ launcher.Run, err error) {
		result, err = v.conn.Launch(ctx, plan)
		return result.Run, err
	})
	unlock()
	switch {
	case result.Outcome == launcher.OutcomeRefused, result.Outcome == launcher.OutcomeNotStarted:
		v.fail(ctx, launcher.Run{}, err, notStarted)
		return false
	case err != nil || endedBadly(run):
		v.fail(ctx, run, err, prospects(run, note))
		return true
	}
	switch result.Outcome {
	case launcher.OutcomeKept:
		v.warn(run, "Job "+v.subject()+" was already running", "The host had a live run of the same request, so nothing was started.")
	case launcher.OutcomeSkipped:
		text := "The host remembers a success of the same request, so nothing was started. A change to `triggers` runs it again."
		if v.request.Ready != "" {
			text += " The condition in `ready` was not checked again."
		}
		v.warn(run, "Job "+v.subject()+" had already succeeded", text)
	}
	state.set("digest", digest)
	state.set("outcome", string(result.Outcome))
	v.conclude(ctx, state, run, note)
	return true
}

// conclude waits for the exit, if that is asked for, and takes the run as the resource's own.
func (v *visit) conclude(ctx context.Context, state object, run launcher.Run, note string) {
	var err error
	if v.wait == "exit" && !run.State.Ended() {
		run, err = v.await(ctx, run.ID)
	}
	if err != nil || v.wait == "exit" && endedBadly(run) {
		v.fail(ctx, run, err, prospects(run, note))
		return
	}
	v.record(state, run)
	state.set("missing", false)
	v.warnOfTrouble(run)
	v.claim(run.ID)
}

func prospects(run launcher.Run, note string) string {
	if run.State.Ended() {
		return ""
	}
	return strings.TrimSpace("The job may still be running. The next apply finds it, and starts it again only if it has failed. " + note)
}

// findAgain looks for the prior run before it starts another: a new address may be the same machine.
func (v *visit) findAgain(ctx context.Context, state, prior object) {
	id := prior.text("run_id")
	run, err := v.look(ctx, id)
	switch {
	case err == nil:
		state["outcome"] = prior["outcome"]
		v.conclude(ctx, state, run, "")
	case !errors.Is(err, launcher.ErrNoJob) || state.known("run_id"):
		v.fail(ctx, launcher.Run{ID: id}, err, "")
	case address(v.host) == address(prior.text("host")):
		v.launch(ctx, state, id, "")
	default:
		// It is new here, so it follows no run. Another resource may have made the same request.
		v.launch(ctx, state, "", "")
		if !launcher.State(prior.text("state")).Ended() {
			v.warn(launcher.Run{}, "Job "+v.request.Name+" may still be running on "+prior.text("host"),
				"`host` now names another machine. Run "+id+" on the old one was not stopped.")
		}
	}
}

// Read never drops the job, and never fails, which would block destroy.
func (j *job) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	state := objectOf(req.State.Raw)
	s, diags := j.settings((*settings).ofJob, state)
	if diags.HasError() || !s.known(s.ofProvider()) {
		return // The provider block waits for a value, so there is no login yet.
	}
	last := launcher.Run{ID: state.text("run_id"), State: launcher.State(state.text("state"))}
	s.waitForHost = 0
	var run launcher.Run
	v, err := j.visit(ctx, s, &resp.Diagnostics)
	if err == nil {
		defer v.end()
		run, err = v.look(ctx, last.ID)
	}
	switch {
	case errors.Is(err, launcher.ErrNoJob):
		if state.set("missing", true); !last.State.Ended() {
			state.set("state", string(launcher.Lost))
		}
		v.warn(last, "Job "+v.subject()+" is missing", "The host no longer has this run. It was removed, or the machine was rebuilt. "+
			"It stays in the state, and runs again only with `rerun_if_missing`, `-replace` or a change.")
	case err != nil:
		resp.Diagnostics.AddWarning("Cannot refresh job "+s.request.Name+" on "+s.host,
			paragraphs(s.explain(err), s.facts(last), "The state keeps what was last seen."))
	default:
		outputs := state["outputs"]
		if v.record(state, run); last.State == launcher.Succeeded || run.Outputs == nil && run.OutputWarnings != nil {
			state["outputs"] = outputs // Other jobs may have been started with them.
		}
		state.set("missing", false)
		v.warnOfTrouble(run)
	}
	resp.State.Raw = state.like(req.State.Raw)
}

// warnOfTrouble shows none of the log: a refresh does not know the secrets that it may hold.
func (v *visit) warnOfTrouble(run launcher.Run) {
	if endedBadly(run) || run.State == launcher.Stalled {
		v.warn(run, "Job "+v.subject()+" "+ending(run), "This is the run in the state. It is started again only if the plan shows a change to this job, or with `-replace`.")
	}
}

// Delete also removes the records, so that a later create is not skipped.
func (j *job) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	state := objectOf(req.State.Raw)
	if state.text("on_destroy") == "keep" {
		return
	}
	v := j.begin(ctx, (*settings).ofJob, state, &resp.Diagnostics)
	if v == nil {
		return
	}
	defer v.end()
	defer v.lockJob()()
	last, ref := launcher.Run{ID: state.text("run_id")}, v.ref("")
	switch heir, taken := j.claimed.Load(v.location()); {
	case heir == last.ID:
		v.warn(last, "Job "+v.subject()+" was left alone", "Another resource took over this run in the same apply, as can happen after a rename or with `create_before_destroy`.")
		return
	case taken:
		ref.Run = last.ID
	}
	v.conn.WaitForHost = min(v.waitForHost, destroyPatience)
	switch err := v.conn.Remove(ctx, ref, launcher.RemoveOptions{Stop: true, Grace: v.grace}); {
	case err == nil, errors.Is(err, launcher.ErrNoJob):
	case isGone(err) && ctx.Err() == nil:
		v.warn(last, "Job "+v.subject()+" was not stopped", sentence(err.Error()),
			"The host is taken to have gone. If it is still there, the job keeps running, and a later create of the same job may find this run and start nothing.")
	default:
		resp.Diagnostics.AddError("Cannot stop job "+v.subject(), paragraphs(v.explain(err), v.facts(last),
			"To give up the job without stopping it, apply `on_destroy = \"keep\"` first, or remove it from the state."))
	}
}
