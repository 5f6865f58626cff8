package launcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/castoff-cli/castoff/internal/fault"
	"github.com/castoff-cli/castoff/internal/host/powershell"
	"github.com/castoff-cli/castoff/internal/host/protocol"
	"github.com/castoff-cli/castoff/transport"
)

// CheckHostEnv reports whether a host could launch the plan with env as its
// [Host.Env], so that a fleet can be checked before any of it is called. With an
// empty os it checks what holds for both systems.
func (p *Plan) CheckHostEnv(os transport.OS, env []string) error {
	_, err := p.envWith(os, env)
	return err
}

// envWith returns the plan's variables with a host's own, which outrank them.
func (p *Plan) envWith(os transport.OS, own []string) ([]protocol.Variable, error) {
	if len(own) == 0 {
		return p.env, requireValues(p.env)
	}
	if slices.ContainsFunc(own, func(entry string) bool { return !strings.Contains(entry, "=") }) {
		return nil, errors.New("a variable of the host has no value")
	}
	r := p.request
	r.Env, r.Secrets = slices.Clip(r.Env), slices.Clip(r.Secrets)
	for _, entry := range own {
		if slices.ContainsFunc(p.env, func(v protocol.Variable) bool { return v.Unhashed && strings.HasPrefix(entry, v.Name+"=") }) {
			r.Secrets = append(r.Secrets, entry)
		} else {
			r.Env = append(r.Env, entry)
		}
	}
	if err := r.checkWords(); err != nil {
		return nil, err
	}
	env, err := r.variables()
	if err == nil && os == transport.Windows {
		err = powershell.CheckEnv(env)
	}
	return env, cmp.Or(err, requireValues(env))
}

// requireValues refuses what only a standalone launcher can do. A mistyped secret may be all value.
func requireValues(env []protocol.Variable) error {
	for _, v := range env {
		switch {
		case v.FromHost && v.Unhashed:
			return fault.Fieldf("Secrets", "a secret has no value")
		case v.FromHost:
			return fault.Fieldf("Env", "the variable %s has no value", v.Name)
		}
	}
	return nil
}

// valuesFor refuses what this host could not give the plan's payload.
func (h *Host) valuesFor(plan *Plan) ([]protocol.Variable, error) {
	if strings.Contains(h.Name, "\x00") {
		return nil, errors.New("the host's name holds a NUL")
	}
	return plan.envWith(h.OS, h.Env)
}

// Outputs returns the job's running run, or else its latest, for its Outputs.
// Unlike [Host.Status], it also finds a run that has been pruned and that Once
// still remembers. It is an error if the outputs cannot be read, or if one of keys is
// not among them. Without Ref.Partial, so is a run that has ended without success,
// and with no keys a line that cannot be read. The run comes with such an error.
func (h *Host) Outputs(ctx context.Context, ref Ref, keys ...string) (Run, error) {
	run, err := h.outputs(ctx, ref, keys)
	return run, during("output", ref.Name, err)
}

func (h *Host) outputs(ctx context.Context, ref Ref, keys []string) (Run, error) {
	ref, err := h.pin(ctx, ref)
	if err != nil {
		return Run{}, err
	}
	c, err := ref.call(protocol.Values)
	if err != nil {
		return Run{}, err
	}
	all, err := h.ask(ctx, c, 0, nil)
	if err != nil {
		return Run{}, err
	}
	if len(all) == 0 {
		return Run{}, errNoRun
	}
	run := h.runOf(all[0])
	if all[0].Output.Unreadable {
		run.OutputWarnings = nil
		return run, fmt.Errorf("the CASTOFF_OUTPUT of run %s cannot be read on the host", run.ID)
	}
	if run.State.Ended() {
		if err := ref.requireSuccess(run, "outputs"); err != nil {
			return run, err
		}
		if len(keys) == 0 && len(run.OutputWarnings) > 0 && !ref.Partial {
			return run, &fault.Error{Text: strings.Join(run.OutputWarnings, "\n"), Hint: "name a KEY, or add --partial for the rest", Cause: ErrPartial}
		}
	}
	for _, key := range keys {
		if _, found := run.Outputs[key]; !found {
			return run, missingOutput(run, key)
		}
	}
	return run, nil
}

func missingOutput(run Run, key string) error {
	err := &fault.Error{
		Text:  fmt.Sprintf("run %s (%s) has no output %q", run.ID, strings.ReplaceAll(string(run.State), "_", " "), key),
		Hint:  "without a KEY, castoff output lists them",
		Cause: ErrNoOutput,
	}
	switch {
	case len(run.OutputWarnings) > 0:
		err.Hint = run.OutputWarnings[0]
	case !run.State.Ended():
		err.Hint = "the job may yet write it; castoff wait returns when it has ended"
	case len(run.Outputs) == 0:
		err.Hint = "a payload appends KEY=VALUE to the file that $CASTOFF_OUTPUT names"
	}
	return err
}
