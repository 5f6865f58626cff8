package provider

import (
	"cmp"
	"context"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/castoff-cli/castoff/launcher"
)

// ValidateConfig reads no files, and cannot see the provider block. ModifyPlan checks the rest.
func (*job) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	s, diags := decode((*settings).ofJob, objectOf(req.Config.Raw))
	if resp.Diagnostics = diags; diags.HasError() {
		return
	}
	s.request.Files, s.envFiles = nil, nil
	if _, err := s.plan(""); err != nil {
		resp.Diagnostics.Append(s.invalid(err))
	}
}

// ModifyPlan decides what Update does, by what it leaves unknown:
//
//	digest  launch
//	run_id  look for the prior run, and launch if the host lacks it
//	state   wait for the prior run
//
// It is called again during the apply, when every setting is known.
func (j *job) ModifyPlan(_ context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	s, diags := j.settings((*settings).ofJob, objectOf(req.Config.Raw))
	if resp.Diagnostics = diags; diags.HasError() {
		return
	}
	digest, err := s.digest()
	if err = cmp.Or(err, j.checkHost(s)); err != nil {
		resp.Diagnostics.Append(s.invalid(err))
		return
	}
	if req.State.Raw.IsNull() {
		return
	}
	prior, planned := objectOf(req.State.Raw), objectOf(req.Plan.Raw)
	for _, name := range []string{"name", "dir", "as"} {
		if planned.differs(prior, name) {
			resp.RequiresReplace.Append(path.Root(name))
		}
	}
	for _, a := range flatten(s.groups) {
		if a.is(computed) {
			planned[a.name] = prior[a.name]
		}
	}
	missing := prior.text("missing") == "true"
	switch {
	case !s.given.known(identity...) || digest != prior.text("digest"):
		planned.forget("digest")
		fallthrough
	case !s.given.known("host") || address(s.host) != address(prior.text("host")),
		missing && (s.rerunIfMissing || !s.given.known("rerun_if_missing")):
		planned.forget("outcome", "missing")
		planned.forget(observed...)
	case planned.differs(prior, "wait") && (s.wait == "exit" || !s.given.known("wait")) && !launcher.State(prior.text("state")).Ended():
		planned.forget("state", "exit_code", "outputs", "log_path")
	}
	resp.Plan.Raw = planned.like(req.Plan.Raw)
}
