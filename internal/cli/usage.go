package cli

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func seeHelp(cmd *cobra.Command) string { return "see " + cmd.CommandPath() + " --help" }

// explainFlagError rewords the flag parser's errors. Those quote whole
// arguments, which may be secret, as in -pPASSWORD.
func explainFlagError(cmd *cobra.Command, err error) error {
	if e, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		if _, own := e.GetFlag().Value.(*value); !own {
			return withHint(seeHelp(cmd), "--%s takes no value", e.GetFlag().Name)
		}
		return withHint(seeHelp(cmd), "--%s: %w", e.GetFlag().Name, e.Unwrap())
	}
	if e, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		return withHint(seeHelp(cmd), "--%s needs a value: %s", e.GetFlag().Name, e.GetFlag().Value.Type())
	}
	e, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return withHint(seeHelp(cmd), "%w", err)
	}
	name, short := e.GetSpecifiedName(), e.GetSpecifiedShortnames() != ""
	flag := "--" + name
	if short {
		flag = "-" + name
	}
	switch flag {
	case "-p", "--port":
		return withHint("give a port as -H host:2222, a password with --password-file, and the hosts at once with --parallel",
			"there is no %s: other tools read -p as a port, a password or the parallelism", flag)
	case "--password":
		return withHint("use --password-file, $CASTOFF_PASSWORD or the prompt", "there is no --password: other users can read a command line")
	case "-J":
		return withHint("use --jump", "there is no -J")
	}
	var verbs []string
	for _, verb := range cmd.Root().Commands() {
		if !short && verb.Flags().Lookup(name) != nil || short && len(name) == 1 && verb.Flags().ShorthandLookup(name) != nil {
			verbs = append(verbs, verb.Name())
		}
	}
	switch {
	case verbs == nil:
		return withHint(seeHelp(cmd), "unknown flag %s", flag)
	case !cmd.HasParent():
		return withHint(seeHelp(cmd), "%s needs a verb before it, such as %s", flag, verbs[0])
	}
	return withHint("it is a flag of "+strings.Join(verbs, ", "), "%s does not apply to %s", flag, cmd.Name())
}

func (a *app) noVerb(root *cobra.Command, args []string) error {
	switch {
	case len(args) > 0:
		return unknownVerb(root, args[0])
	case root.Flags().Changed("version"):
		return a.printVersion(root, nil)
	}
	a.screen.say(pageOf(root).help())
	a.code = exitUnable
	return nil
}

func unknownVerb(root *cobra.Command, word string) error {
	hint := seeHelp(root)
	root.SuggestionsMinimumDistance = 2
	if near := root.SuggestionsFor(word); len(near) > 0 {
		hint = "did you mean " + strings.Join(near, " or ") + "?"
	}
	return withHint(hint, "unknown verb %q", word)
}

func (a *app) help(cmd *cobra.Command, args []string) error {
	verb, rest, err := cmd.Root().Find(args)
	if err != nil || len(rest) > 0 && !verb.HasParent() {
		return unknownVerb(cmd.Root(), args[0])
	}
	if verb.Hidden {
		verb = verb.Root()
	}
	a.screen.print(pageOf(verb).help())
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
	return withHint(hint, "%s takes no argument, but got %q", cmd.Name(), args[0])
}

func (a *app) printVersion(cmd *cobra.Command, args []string) error {
	if err := noArguments(cmd, args); err != nil {
		return err
	}
	version := a.version
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		version = info.Main.Version
	}
	if version == "" || version == "(devel)" {
		version = "devel"
	}
	if a.json {
		a.screen.print(string(appendJSON(nil, map[string]string{"version": version, "os": runtime.GOOS, "arch": runtime.GOARCH})))
	} else {
		a.screen.print(fmt.Sprintf("castoff %s %s/%s\n", version, runtime.GOOS, runtime.GOARCH))
	}
	return nil
}

func (a *app) completion(cmd *cobra.Command, args []string) error {
	if a.json {
		return errors.New("--json does not apply to completion")
	}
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
	return withHint(seeHelp(cmd), "completion needs one shell: bash, zsh, fish or powershell")
}
