package cli

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/castoff-cli/castoff/internal/cli/report"
	"github.com/castoff-cli/castoff/internal/fault"
)

func seeHelp(cmd *cobra.Command) string { return "see " + cmd.CommandPath() + " --help" }

// explainFlagError rewords the flag parser's errors. Those quote whole
// arguments, which may be secret, as in -pPASSWORD.
func explainFlagError(cmd *cobra.Command, err error) error {
	if errors.Is(err, pflag.ErrHelp) {
		return err
	}
	if words := cmd.Flags().Args(); !cmd.HasParent() && len(words) > 0 {
		return unknownVerb(cmd, words[0])
	}
	if e, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		if _, own := e.GetFlag().Value.(*value); !own {
			return fault.Hintf(seeHelp(cmd), "--%s takes no value", e.GetFlag().Name)
		}
		return fault.Hintf(seeHelp(cmd), "--%s: %w", e.GetFlag().Name, e.Unwrap())
	}
	if e, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		return fault.Hintf(seeHelp(cmd), "--%s needs a value: %s", e.GetFlag().Name, e.GetFlag().Value.Type())
	}
	e, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return fault.Hintf(seeHelp(cmd), "%w", err)
	}
	name, short := e.GetSpecifiedName(), e.GetSpecifiedShortnames() != ""
	flag := "--" + name
	if short {
		flag = "-" + name
	}
	switch flag {
	case "-p", "--port":
		return fault.Hintf("give a port as -H host:2222, a password with --password-file, and the hosts at once with --parallel",
			"there is no %s: other tools read -p as a port, a password or the parallelism", flag)
	case "--password":
		return fault.Hintf("use --password-file, $CASTOFF_PASSWORD or the prompt", "there is no --password: other users can read a command line")
	case "-J":
		return fault.Hintf("use --jump", "there is no -J")
	}
	var verbs []string
	for _, verb := range cmd.Root().Commands() {
		if !short && verb.Flags().Lookup(name) != nil || short && len(name) == 1 && verb.Flags().ShorthandLookup(name) != nil {
			verbs = append(verbs, verb.Name())
		}
	}
	var near string
	if !short {
		near = nearestFlags(cmd, name)
	}
	switch {
	case verbs == nil:
		return fault.Hintf(cmp.Or(near, seeHelp(cmd)), "unknown flag %s", flag)
	case !cmd.HasParent():
		return fault.Hintf(seeHelp(cmd), "%s needs a command before it, such as %s", flag, verbs[0])
	}
	return fault.Hintf(strings.TrimSuffix("it is a flag of "+strings.Join(verbs, ", ")+"; "+near, "; "), "%s does not apply to %s", flag, cmd.Name())
}

func (a *app) noVerb(root *cobra.Command, args []string) error {
	switch {
	case len(args) > 0:
		return unknownVerb(root, args[0])
	case root.Flags().Changed("version"):
		return a.printVersion(root, nil)
	}
	a.screen.Say(pageOf(root).help())
	a.code = report.ExitUnable
	return nil
}

func unknownVerb(root *cobra.Command, word string) error {
	hint := seeHelp(root)
	root.SuggestionsMinimumDistance = 2
	if near := root.SuggestionsFor(word); len(near) > 0 {
		hint = "did you mean " + strings.Join(near, " or ") + "?"
	}
	return fault.Hintf(hint, "unknown command %q", word)
}

func (a *app) help(cmd *cobra.Command, args []string) error {
	verb, rest, _ := cmd.Root().Find(args) // It cannot fail, as the root takes any arguments.
	if len(rest) > 0 && !verb.HasParent() {
		return unknownVerb(cmd.Root(), args[0])
	}
	if verb.Hidden {
		verb = verb.Root()
	}
	a.screen.Print(pageOf(verb).help())
	return nil
}

func noArguments(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	hint := seeHelp(cmd)
	if cmd.Flags().Lookup("host") != nil {
		hint = "name hosts with -H or -i"
	}
	return fault.Hintf(hint, "%s takes no argument, but got %q", cmd.Name(), args[0])
}

// oneJob takes the one argument of a verb that works on a job.
func (a *app) oneJob(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return fault.Hintf("status, with the same hosts, lists their jobs", "%s needs a job's name", cmd.Name())
	case len(args) > 1:
		return fault.Hintf("name hosts with -H or -i, and one job at a time", "%s takes one job's name, but got %s", cmd.Name(), strings.Join(args, " and "))
	case args[0] == "":
		return errors.New("the job's name is empty")
	}
	a.job.Name = args[0]
	err := a.job.Validate()
	if hint := report.NameHint(args[0]); err != nil && hint != "" {
		return fault.WithHint(err, hint)
	}
	return err
}

// anyJob is oneJob for a verb that takes all jobs if none is named.
func (a *app) anyJob(cmd *cobra.Command, args []string) error {
	if len(args) == 0 && a.job.Run+a.job.Request == "" {
		return nil
	}
	return a.oneJob(cmd, args)
}

func (a *app) release() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		return cmp.Or(a.version, info.Main.Version, "devel")
	}
	return cmp.Or(a.version, "devel")
}

func (a *app) build() string {
	return fmt.Sprintf("castoff %s %s/%s", a.release(), runtime.GOOS, runtime.GOARCH)
}

func (a *app) printVersion(*cobra.Command, []string) error {
	if a.JSON {
		a.screen.Print(string(report.AppendJSON(nil, map[string]string{"version": a.release(), "os": runtime.GOOS, "arch": runtime.GOARCH})))
	} else {
		a.screen.Print(a.build() + "\n")
	}
	return nil
}

func (a *app) completion(cmd *cobra.Command, args []string) error {
	switch root := cmd.Root(); strings.Join(args, " ") {
	case "bash":
		return root.GenBashCompletionV2(a.screen, true)
	case "zsh":
		return root.GenZshCompletion(a.screen)
	case "fish":
		return root.GenFishCompletion(a.screen, true)
	case "powershell":
		return root.GenPowerShellCompletionWithDesc(a.screen)
	}
	return fault.Hintf(seeHelp(cmd), "completion needs one shell: bash, zsh, fish or powershell")
}

const noJSONKey = "no-json"

// withoutJSON makes a verb refuse --json, and leave it out of its help.
func (a *app) withoutJSON(cmd *cobra.Command) *cobra.Command {
	cmd.Annotations[noJSONKey] = "true"
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if a.JSON {
			return fmt.Errorf("--json does not apply to %s", cmd.Name())
		}
		return nil
	}
	return cmd
}
