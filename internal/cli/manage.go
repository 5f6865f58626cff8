package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/castoff-cli/castoff/internal/units"
	"github.com/castoff-cli/castoff/internal/work"
	"github.com/castoff-cli/castoff/launcher"
)

// manageOptions are the flags of status, stop and rm.
type manageOptions struct {
	list      launcher.ListOptions
	removal   launcher.RemoveOptions
	missingOK bool
	watch     bool
}

func (a *app) statusCommand() *cobra.Command {
	cmd := a.readingCommand(&cobra.Command{
		Use:         "status",
		Annotations: synopsis("HOSTS [NAME] [--all] [--state STATES] [--tail N] [--watch]"),
		SuggestFor:  []string{"ps", "list", "ls"},
		Short:       "show one job, or all jobs",
		Long: `Prints a table of each job's live runs, or its latest run if none is live, and a count by state. RAN is how long the payload has run, and SILENT how long its log has not grown. REQUEST is the same on every host for the same request, and a note follows the table if hosts differ. It exits 0 whatever the states are.

On a terminal that is too narrow, run ids are shortened, and what still does not fit goes below its row.

--watch looks again every few seconds, until no run is live. On a terminal it redraws a table in place, with trouble first and each run's last log line. Elsewhere it prints a line for each change. The log line of a run that may hold secrets is shown only with --tail.`,
		Example: `castoff status -H 'web[01:20]'
castoff status -i hosts.ini --state failed,lost --tail 5
castoff status -i hosts.ini bootstrap --watch
castoff status -H ops@web-1 bootstrap --all --json`,
		Args: a.anyJob,
		RunE: a.status,
	})
	g := group{cmd, groupOwn}
	g.toggle("all", "", &a.list.All, "include earlier runs, and show each run's start time, its command, who started it, the names of its variables and its limits")
	g.add("state", "", states(&a.list.States), "show only runs in these states, such as failed,lost; repeatable")
	g.add("tail", "", number(&a.list.Tail, 0), "show the last N lines of each run's log, up to 1000")
	g.toggle("watch", "", &a.watch, "keep showing the runs until none is live")
	return cmd
}

// states takes them as JSON spells them, or as a message does: "timed out".
func states(p *[]launcher.State) *value {
	choices := strings.Fields("queued running stalled succeeded failed stopped timed_out lost")
	return &value{placeholder: "STATES", choices: choices, set: func(arg string) error {
		for word := range strings.SplitSeq(arg, ",") {
			var state launcher.State
			word = strings.NewReplacer(" ", "_", "-", "_").Replace(strings.TrimSpace(word))
			if err := choice(&state, "", choices...).set(word); err != nil {
				return err
			}
			*p = append(*p, state)
		}
		return nil
	}}
}

func (a *app) status(cmd *cobra.Command, _ []string) error {
	if err := a.list.Validate(); err != nil {
		return err
	}
	results := statusResults
	if results.History = a.list.All; a.list.States != nil {
		results.Empty = "no runs in those states"
	}
	if !a.watch {
		return a.onHosts(cmd, work.Status(a.job, a.list), results)
	}
	if a.batches != nil || a.maxFailures.set {
		return errors.New("--watch looks at all hosts together, so --batch and --max-failures do not apply")
	}
	unasked := !cmd.Flags().Changed("tail")
	if results.Watches, results.ByState = true, true; unasked {
		a.list.Tail = 1
	}
	return a.onHosts(cmd, work.Watch(a.job, a.list, unasked, func(look work.Result) { a.reporter.OnLook(look) }), results)
}

func (a *app) stopCommand() *cobra.Command {
	cmd := a.jobCommand(&cobra.Command{
		Use:         "stop",
		Annotations: synopsis("HOSTS NAME [--grace D]"),
		SuggestFor:  []string{"kill", "cancel"},
		Short:       "stop a job and every process that it started",
		Long: `Cancels the job's queued runs, ends the process trees of the others, and checks that nothing is left.

A run that succeeded without --ready may have left processes that are its product, such as a database that it restarted. stop names those, leaves them and exits with 125, unless --daemons or --run is given.`,
		Example: `castoff stop -H ops@web-1 bootstrap --grace 30s`,
		Args:    a.oneJob,
		RunE:    a.stop,
	})
	a.stopFlags(group{cmd, groupOwn})
	return cmd
}

func (a *app) stopFlags(g group) {
	a.grace = 10 * time.Second
	g.add("grace", "", duration(&a.grace), "how long processes get to exit before they are killed (default 10s)")
	g.toggle("daemons", "", &a.job.Daemons, "also end the processes that runs which succeeded without --ready have left")
	g.toggle("missing-ok", "", &a.missingOK, "succeed on a host that has no such job or run")
}

func (a *app) stop(cmd *cobra.Command, _ []string) error {
	return a.onHosts(cmd, a.allowMissing(work.Stop(a.job, a.grace)), stopResults)
}

func (a *app) allowMissing(task work.Task) work.Task {
	if a.missingOK {
		return task.MissingOK()
	}
	return task
}

func (a *app) removeCommand() *cobra.Command {
	cmd := a.jobCommand(&cobra.Command{
		Use:         "rm",
		Annotations: synopsis("HOSTS NAME [--stop]", "HOSTS [NAME] --older-than D"),
		SuggestFor:  []string{"remove", "delete"},
		Short:       "remove a job's records and logs",
		Long: `Removes a job that has ended, and with it what --once remembers. It refuses a live job, or a service whose daemons live, unless --stop is given. It leaves the processes of any other run that succeeded.

With --older-than, it removes the job, or with no NAME every job, whose runs all ended that long ago and have left no process. A lost run's age is counted from the last change to its files. What --once remembers is kept, until an rm NAME without --older-than.`,
		Example: `castoff rm -H ops@web-1 bootstrap --stop --missing-ok
castoff rm -i hosts.ini --older-than 7d`,
		Args: func(cmd *cobra.Command, args []string) error {
			if a.removal.OlderThan > 0 {
				return a.anyJob(cmd, args)
			}
			return a.oneJob(cmd, args)
		},
		RunE: a.remove,
	})
	g := group{cmd, groupOwn}
	g.add("older-than", "", age(&a.removal.OlderThan), "remove only jobs that ended at least D ago, with a unit as in 7d, and keep what --once remembers")
	g.toggle("stop", "", &a.removal.Stop, "stop the job first")
	a.stopFlags(g)
	return cmd
}

// age needs a unit. A plain 7 is seconds elsewhere, and days to find -mtime, and what rm takes is gone.
func age(p *time.Duration) *value {
	return &value{placeholder: "D", set: func(arg string) error {
		err := positiveDuration(p).set(arg)
		if err == nil && units.IsDecimal(arg) {
			return fmt.Errorf("%[1]s needs a unit, as in %[1]sd for days or %[1]ss for seconds", arg)
		}
		return err
	}}
}

func (a *app) remove(cmd *cobra.Command, _ []string) error {
	a.removal.Grace = a.grace
	if err := a.removal.Validate(a.job); err != nil {
		return err
	}
	// In a job file they are meant for stop.
	a.job.Daemons = a.job.Daemons && (a.removal.Stop || !a.fromJobFile["daemons"])
	if (cmd.Flags().Changed("grace") && !a.fromJobFile["grace"] || a.job.Daemons) && !a.removal.Stop {
		return errors.New("--daemons or --grace applies to rm only with --stop")
	}
	results := removeResults
	if a.removal.OlderThan > 0 {
		results.Empty = "had nothing to remove"
	}
	return a.onHosts(cmd, a.allowMissing(work.Remove(a.job, a.removal)), results)
}
