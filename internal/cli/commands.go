package cli

import (
	"time"

	"github.com/spf13/cobra"
)

// commands builds the verbs. Their text is the source of the manual.
func (a *app) commands() *cobra.Command {
	cobra.MousetrapHelpText = "" // It would list every process on Windows at each start.
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "castoff",
		Short: "start a script on hosts, fully detached, and confirm that it lives",
		Long: `castoff starts a long-running script on Unix and Windows hosts, over SSH or WinRM or in place, fully detached, and confirms its heartbeat before it disconnects. It installs nothing on hosts and keeps nothing on the client.

HOSTS is --local, or any mix of -H and -i, narrowed by --limit. A duration D is a number of seconds, or has units: 250ms, 5m, 1h30m, 2d.`,
		Example: `castoff run -H ops@web-1 ./bootstrap.sh
castoff logs -H ops@web-1 bootstrap -f`,
		Annotations:       synopsis("VERB [flags]"),
		Args:              cobra.ArbitraryArgs,
		RunE:              a.noVerb,
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.Flags().Bool("version", false, "")
	a.outputFlags(root)
	root.AddCommand(a.runCommand(), a.statusCommand(), a.logsCommand(), a.waitCommand(), a.stopCommand(),
		a.removeCommand(), a.checkCommand(), a.hostsCommand(), a.scriptCommand(), a.versionCommand(), a.completionCommand())
	root.SetHelpCommand(&cobra.Command{Use: "help", Hidden: true, RunE: a.help})
	root.SetHelpFunc(func(cmd *cobra.Command, _ []string) { a.screen.print(pageOf(cmd).help()) })
	root.SetFlagErrorFunc(explainFlagError)
	for _, cmd := range append(root.Commands(), root) {
		cmd.Flags().SortFlags = false
	}
	return root
}

func (a *app) runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:         "run",
		Annotations: synopsis("HOSTS [flags] SCRIPT [ARG...]", "HOSTS [flags] -c LINE", "HOSTS [flags] --exec PROGRAM [ARG...]"),
		Short:       "start a job, and confirm that it will survive",
		Long: `Sends a script, or names a line or a program, and starts it outside the session. It succeeds on a host only when the job's heartbeat has been read there. A payload that fails at once is reported with its exit code and last log lines.

Flags end at the first plain word, as with ssh: what follows SCRIPT or PROGRAM goes to the payload. SCRIPT may be - for standard input.

Ctrl-C starts nothing more and leaves running jobs alone. While castoff waits for --wait, --follow or --ready, it also cancels a run that is still queued. A second Ctrl-C exits at once.`,
		Example: `castoff run -H ops@web-1 ./bootstrap.sh --role web
castoff run -i hosts.ini -l web --batch 10 --wait --once ./upgrade.sh
castoff run --local -n tunnel --ready port:5432 -c 'ssh -N -L 5432:db:5432 bastion'`,
		RunE: a.run,
	}
	a.jobFlags(cmd)
	g := group{cmd, groupConfirming}
	g.toggle("wait", "", &a.wait, "wait for the job to end, and exit with its code")
	g.toggle("follow", "f", &a.follow, "like --wait, and print the log meanwhile")
	a.hostFlags(cmd)
	return cmd
}

// jobCommand is a verb that works on a job that exists.
func (a *app) jobCommand(cmd *cobra.Command) *cobra.Command {
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	a.runIDFlag(cmd)
	a.hostFlags(cmd)
	return cmd
}

func (a *app) statusCommand() *cobra.Command {
	return a.jobCommand(&cobra.Command{
		Use:         "status",
		Annotations: synopsis("HOSTS [NAME]"),
		SuggestFor:  []string{"ps", "list", "ls"},
		Short:       "show one job, or all jobs",
		Long:        `Prints one table of every live run of each job, or else its latest run. It exits 0 whatever the states are.`,
		Example: `castoff status -H 'web[01:20]'
castoff status -H ops@web-1 bootstrap --json`,
		RunE: a.status,
	})
}

func (a *app) logsCommand() *cobra.Command {
	cmd := a.jobCommand(&cobra.Command{
		Use:         "logs",
		Annotations: synopsis("HOSTS NAME [-f] [--tail N]"),
		SuggestFor:  []string{"tail"},
		Short:       "print a job's output",
		Long:        `Prints the log of the running run, or else of the latest. For one host these are the job's bytes, unchanged. For several, each line has its host in front and its control characters escaped.`,
		Example:     `castoff logs -H ops@web-1 bootstrap -f --tail 20`,
		RunE:        a.logs,
	})
	g := group{cmd, groupOwn}
	g.toggle("follow", "f", &a.follow, "go on until the job ends, across lost connections, and exit with its code")
	g.add("tail", "", number(&a.tail, 0), "begin with the last N lines")
	return cmd
}

func (a *app) waitCommand() *cobra.Command {
	cmd := a.jobCommand(&cobra.Command{
		Use:         "wait",
		Annotations: synopsis("HOSTS NAME [--timeout D]"),
		Short:       "wait for a job to end",
		Long:        `Waits for the job's latest run on all hosts together, across lost connections. For one host it exits with the job's code.`,
		Example:     `castoff wait -i hosts.ini bootstrap --timeout 30m`,
		RunE:        a.waitFor,
	})
	group{cmd, groupOwn}.add("timeout", "", duration(&a.timeout), "exit with 124 after D, and leave the job running; 0 is no limit")
	return cmd
}

func (a *app) stopCommand() *cobra.Command {
	cmd := a.jobCommand(&cobra.Command{
		Use:         "stop",
		Annotations: synopsis("HOSTS NAME [--grace D]"),
		SuggestFor:  []string{"kill", "cancel"},
		Short:       "end a job and every process that it started",
		Long:        `Cancels the job's queued runs, ends the process trees of the others, daemons included, and checks that nothing is left.`,
		Example:     `castoff stop -H ops@web-1 bootstrap --grace 30s`,
		RunE:        a.stop,
	})
	a.grace = 10 * time.Second
	group{cmd, groupOwn}.add("grace", "", duration(&a.grace), "the time between asking processes to end and killing them (default 10s)")
	return cmd
}

func (a *app) removeCommand() *cobra.Command {
	return a.jobCommand(&cobra.Command{
		Use:         "rm",
		Annotations: synopsis("HOSTS NAME"),
		SuggestFor:  []string{"remove", "delete"},
		Short:       "remove a job's records and logs",
		Long:        `Removes a job that has ended, and with it what --once remembers. It refuses a live job.`,
		Example:     `castoff rm -H ops@web-1 bootstrap`,
		RunE:        a.remove,
	})
}

func (a *app) checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "check",
		Annotations:       synopsis("HOSTS"),
		Short:             "prove that a job survives a disconnect",
		Long:              `Starts a probe, disconnects, reconnects, sees the heartbeat advance, and removes the probe. It reports each host's system, the method that worked, and anything that could kill a job.`,
		Example:           `castoff check -H ops@web-1 -H winrm://Administrator@win-1`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.check,
	}
	g := group{cmd, groupOwn}
	a.detachFlags(g)
	g.add("start-timeout", "", positiveDuration(&a.request.StartTimeout), "wait D for the probe's first heartbeat (default 60s)")
	a.hostFlags(cmd)
	return cmd
}

func (a *app) hostsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "hosts",
		Annotations:       synopsis("HOSTS"),
		Short:             "list the selected hosts, and connect to none",
		Long:              `Prints each host's transport, address, port and user, as the inventory, ssh_config and flags decide them.`,
		Example:           `castoff hosts -i hosts.ini -l 'web:!web03'`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.listHosts,
	}
	a.hostFlags(cmd)
	return cmd
}

func (a *app) scriptCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:         "script",
		Annotations: synopsis("--os unix|windows [flags] SCRIPT [ARG...]", "--os unix|windows [flags] -c LINE", "--os unix|windows [flags] --exec PROGRAM [ARG...]"),
		Short:       "print a self-contained launcher",
		Long: `Prints an sh script, or a .cmd file for Windows, that does what run does on a host with no castoff. The same input gives the same bytes, and its jobs are ordinary jobs to every other verb.

The values of -e KEY=VALUE and --env-file are written into the launcher. A bare -e KEY is read on the host, which keeps a secret out of the file.`,
		Example: `castoff script --os unix -e TOKEN ./bootstrap.sh > launch.sh
castoff script --os windows --once ./install.ps1 > launch.cmd`,
		RunE: a.script,
	}
	group{cmd, groupOwn}.add("os", "", choice(&a.os, "OS", "unix", "windows"), "the system that will run the launcher: unix or windows")
	a.jobFlags(cmd)
	a.placeFlags(cmd)
	return cmd
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "version",
		Annotations:       synopsis(""),
		Short:             "print castoff's version",
		Long:              `Prints the version of this program, and the system that it was built for.`,
		Example:           `castoff version`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.printVersion,
	}
}

func (a *app) completionCommand() *cobra.Command {
	return &cobra.Command{
		Use:         "completion",
		Annotations: synopsis("bash|zsh|fish|powershell"),
		Short:       "print a shell's completion script",
		Long:        `Prints a script that makes the shell complete castoff's verbs, flags and their values.`,
		Example: `castoff completion fish > ~/.config/fish/completions/castoff.fish
source <(castoff completion bash)`,
		ValidArgs: []string{"bash", "zsh", "fish", "powershell"},
		RunE:      a.completion,
	}
}
