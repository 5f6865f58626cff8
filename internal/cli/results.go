package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/castoff-cli/castoff/internal/cli/report"
	"github.com/castoff-cli/castoff/internal/fault"
	"github.com/castoff-cli/castoff/internal/work"
	"github.com/castoff-cli/castoff/launcher"
)

var (
	outputResults = report.Verb{Shows: report.Data, Compares: true, Done: "read", Undone: "not read", CutShort: " before the outputs were read"}
	fetchResults  = report.Verb{Changes: true, Compares: true, Done: "fetched", Undone: "not fetched", CutShort: "; none of the host's files was kept"}
)

func (a *app) outputCommand() *cobra.Command {
	cmd := a.readingCommand(&cobra.Command{
		Use:         "output",
		Annotations: synopsis("HOSTS NAME [KEY]"),
		SuggestFor:  []string{"outputs"},
		Short:       "print a job's KEY=VALUE outputs",
		Long: `Prints what the current or latest run has appended to the file $CASTOFF_OUTPUT: lines of KEY=VALUE, or KEY<<END, several lines and END. The last value of each key wins. The file may hold 64 KiB. A run that has ended without success is refused, unless --partial is given.

With one host and a KEY it prints the bare value. With several hosts each line starts with the host's name. A host that lacks the KEY is an error.`,
		Example: `castoff output -H ops@seed-1 seed token
castoff output -i hosts.ini join --json`,
		Args: a.jobAnd("KEY", false),
		RunE: a.printOutputs,
	})
	cmd.Annotations[wordsKey], cmd.Annotations[impliesKey] = "NAME KEY", "true"
	group{cmd, groupOwn}.toggle("partial", "", &a.job.Partial, "take the outputs of a run that did not succeed, or what can be read of a damaged file")
	return cmd
}

func (a *app) printOutputs(cmd *cobra.Command, args []string) error {
	key := strings.Join(args[1:], "")
	show := func(index int, outputs map[string]string) { a.reporter.PrintOutputs(index, outputs, key != "") }
	return a.onHosts(cmd, work.Outputs(a.job, key, show), outputResults)
}

func (a *app) fetchCommand() *cobra.Command {
	var o launcher.FetchOptions
	cmd := a.readingCommand(&cobra.Command{
		Use:         "fetch",
		Annotations: synopsis("HOSTS NAME DIR"),
		SuggestFor:  []string{"get", "download", "pull", "results"},
		Short:       "download a job's result files",
		Long: `Copies the folder $CASTOFF_RESULTS of the current or latest run to DIR/HOST on this machine. A host's files are moved into place once all have arrived, and replace files of the same name. Without --partial, a host fails if its run has not succeeded, or has left a link or a special file.

In HOST, characters that are not safe in a folder's name are written as %XX.`,
		Example: `castoff fetch -i hosts.ini join reports`,
		Args:    a.jobAnd("DIR", true),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.fetch(cmd, args[1], o) },
	})
	cmd.ValidArgsFunction = func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		if len(args) == 1 {
			return nil, cobra.ShellCompDirectiveFilterDirs
		}
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	cmd.Annotations[wordsKey], cmd.Annotations[impliesKey] = "NAME DIR", "true"
	group{cmd, groupOwn}.toggle("partial", "", &a.job.Partial, "take the results of a run that has not succeeded, and leave out links and special files")
	group{cmd, groupOwn}.add("max-size", "", size(&o.MaxBytes), "download at most SIZE from each host, such as 500M or 20G (default 4G)")
	return cmd
}

func (a *app) fetch(cmd *cobra.Command, dir string, o launcher.FetchOptions) error {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is not a folder", dir)
	}
	folders := sync.OnceValue(func() []string {
		names := make([]string, len(a.reporter.Hosts))
		for i, h := range a.reporter.Hosts {
			names[i] = h.Name
		}
		return launcher.FolderNames(names)
	})
	return a.onHosts(cmd, work.Fetch(a.job, func(index int) string { return filepath.Join(dir, folders()[index]) }, o), fetchResults)
}

// jobAnd is oneJob for a verb that takes a second word.
func (a *app) jobAnd(word string, required bool) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch err := a.oneJob(cmd, args[:min(len(args), 1)]); {
		case err != nil:
			return err
		case len(args) > 2:
			return fault.Hintf("name hosts with -H or -i", "%s takes a job's name and one %s, but got %d words", cmd.Name(), word, len(args))
		case len(args) == 1 && required:
			return fault.Hintf(seeHelp(cmd), "%s needs a %s after the job's name", cmd.Name(), word)
		case len(args) == 2 && args[1] == "":
			return errors.New("the " + word + " is empty")
		}
		return nil
	}
}
