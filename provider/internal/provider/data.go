package provider

import (
	"context"
	"errors"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/datasource"

	"github.com/castoff-cli/castoff/launcher"
)

const dataDoc = "Reads a job that something else has started, such as cloud-init or the command line. It changes nothing on the host. " +
	"A run that ended without success has no `outputs`, since they may be incomplete."

type jobData struct{ *shared }

func (*jobData) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_job"
}

func (*jobData) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = dataSchema(dataDoc, new(settings).ofData())
}

func (*jobData) ValidateConfig(_ context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	resp.Diagnostics = checkWatched((*settings).ofData, objectOf(req.Config.Raw))
}

func (d *jobData) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	state := objectOf(req.Config.Raw)
	v := d.begin(ctx, (*settings).ofData, state, recordNoKeys, &resp.Diagnostics)
	if v == nil {
		return
	}
	defer v.end()
	run, err := v.inTime(ctx, v.find)
	if err == nil && v.wait == "exit" && !run.State.Ended() {
		run, err = v.await(ctx, run.ID)
	}
	if err != nil || v.wait == "exit" && endedBadly(run) {
		v.fail(ctx, run, err, "")
		return
	}
	if endedBadly(run) {
		run.Outputs = nil
	}
	if v.record(state, run); v.runID != "" {
		state.set("run_id", v.runID) // It may be a prefix.
	}
	resp.State.Raw = state.like(req.Config.Raw)
}

// find allows for a machine that lets us in before cloud-init has started the job.
func (v *visit) find(ctx context.Context) (launcher.Run, error) {
	for {
		run, err := v.look(ctx, v.runID)
		if !errors.Is(err, launcher.ErrNoJob) || v.wait == "" || time.Since(v.began) > v.waitForHost {
			return run, err
		}
		select {
		case <-time.After(2 * time.Second):
		case <-ctx.Done():
			return run, err
		}
	}
}
