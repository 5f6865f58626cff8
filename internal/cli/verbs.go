package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/castoff-cli/castoff/internal/fleet"
	"github.com/castoff-cli/castoff/launcher"
)

func (a *app) run(cmd *cobra.Command, args []string) error {
	if !a.local && len(a.hostArgs)+len(a.inventories) == 0 && len(args) > 1 {
		return withHint("put -H, -i or --local before "+args[0]+": what follows it goes to the payload", "no hosts were named")
	}
	if err := a.checkHostFlags(cmd); err != nil {
		return err
	}
	plan, err := interruptibly(cmd.Context(), func() (*launcher.Plan, error) { return a.plan(cmd, args) })
	if err != nil {
		return err
	}
	return a.onHosts(cmd, plan.Name(), func(r *reporter) fleet.Task {
		o := fleet.LaunchOptions{Ready: a.request.Ready != "", Wait: a.wait}
		if a.follow {
			o.Follow = r.logSink()
		}
		return fleet.Launch(plan, o)
	})
}

func (a *app) script(cmd *cobra.Command, args []string) error {
	switch {
	case a.json:
		return errors.New("--json does not apply to script")
	case a.os == "":
		return withHint("put --os unix or --os windows before the payload", "script needs to know the host's system")
	}
	plan, err := interruptibly(cmd.Context(), func() (*launcher.Plan, error) { return a.plan(cmd, args) })
	if err != nil {
		return err
	}
	text, warnings, err := plan.Script(a.os, launcher.ScriptOptions{Dir: a.dir, Sudo: a.sudo})
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		a.warn(warning)
	}
	a.screen.print(string(text))
	return nil
}

func (a *app) status(cmd *cobra.Command, args []string) error {
	return a.onJob(cmd, args, func(ref launcher.Ref, _ *reporter) fleet.Task { return fleet.Status(ref) })
}

func (a *app) logs(cmd *cobra.Command, args []string) error {
	o := launcher.LogOptions{Follow: a.follow}
	if cmd.Flags().Changed("tail") {
		o.Tail = &a.tail
	}
	return a.onJob(cmd, args, func(ref launcher.Ref, r *reporter) fleet.Task { return fleet.Logs(ref, o, r.logSink()) })
}

func (a *app) waitFor(cmd *cobra.Command, args []string) error {
	return a.onJob(cmd, args, func(ref launcher.Ref, _ *reporter) fleet.Task { return fleet.Wait(ref) })
}

func (a *app) stop(cmd *cobra.Command, args []string) error {
	return a.onJob(cmd, args, func(ref launcher.Ref, _ *reporter) fleet.Task { return fleet.Stop(ref, a.grace) })
}

func (a *app) remove(cmd *cobra.Command, args []string) error {
	return a.onJob(cmd, args, func(ref launcher.Ref, _ *reporter) fleet.Task { return fleet.Remove(ref) })
}

func (a *app) check(cmd *cobra.Command, args []string) error {
	if err := noArguments(cmd, args); err != nil {
		return err
	}
	if err := a.checkHostFlags(cmd); err != nil {
		return err
	}
	o := launcher.CheckOptions{Detach: a.method(), System: a.request.System, StartTimeout: a.request.StartTimeout}
	return a.onHosts(cmd, "", func(*reporter) fleet.Task { return fleet.Check(o) })
}

// onJob runs a verb whose one argument is a job's name.
func (a *app) onJob(cmd *cobra.Command, args []string, task func(launcher.Ref, *reporter) fleet.Task) error {
	ref := launcher.Ref{Run: a.runID}
	switch {
	case len(args) > 1:
		return withHint("name hosts with -H or -i, and one job at a time", "%s takes one job's name, but got %s", cmd.Name(), strings.Join(args, " and "))
	case len(args) == 1 && args[0] == "":
		return errors.New("the job's name is empty")
	case len(args) == 1:
		ref.Name = args[0]
		if err := ref.Validate(); err != nil {
			return err
		}
	case cmd.Name() != "status" || a.runID != "":
		return withHint("castoff status lists the jobs on a host", "%s needs a job's name", cmd.Name())
	}
	if err := a.checkHostFlags(cmd); err != nil {
		return err
	}
	return a.onHosts(cmd, ref.Name, func(r *reporter) fleet.Task { return task(ref, r) })
}

// onHosts runs a task on the selected hosts, reports it and sets the exit code.
func (a *app) onHosts(cmd *cobra.Command, job string, task func(*reporter) fleet.Task) error {
	ctx := cmd.Context()
	s, err := interruptibly(ctx, func() (*selection, error) { return a.selectHosts(cmd) })
	if err != nil {
		return err
	}
	defer s.close()
	if os.Getenv("GOGC") == "" {
		// Connections leave much garbage in a small heap, and by default collecting it is a tenth of their cost.
		debug.SetGCPercent(200)
	}

	r := a.newReporter(cmd, job, s.hosts)
	f := fleet.Fleet{
		Size: len(s.hosts), Parallel: a.parallel, Batch: a.batch, MaxFailures: a.maxFailures.of(len(s.hosts)),
		OnRun: r.onRun, OnResults: r.onResults,
		Host: func(index int) (*launcher.Host, error) {
			host, err := s.open(s.hosts[index])
			if err == nil {
				host.OnWarning = func(text string) { r.onWarning(index, text) }
			}
			return host, err
		},
	}
	if limit := f.FollowLimit(); a.follow && f.Size > limit && (a.batch == 0 || a.batch > limit) {
		a.warn(fmt.Sprintf("the open-file limit allows following %d hosts at once; the others follow as jobs end, unless you raise ulimit -n", limit))
	}
	work := ctx
	if a.timeout > 0 {
		var cancel context.CancelFunc
		work, cancel = context.WithTimeout(ctx, a.timeout)
		defer cancel()
	}
	stopProgress := r.showProgress()
	f.Do(work, task(r))
	stopProgress()
	a.code = r.finish()
	return nil
}
