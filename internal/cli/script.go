package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/castoff-cli/castoff/internal/cli/screen"
	"github.com/castoff-cli/castoff/internal/fault"
	"github.com/castoff-cli/castoff/launcher"
)

func (a *app) script(cmd *cobra.Command, args []string) error {
	if a.config.OS == "" {
		return fault.Hintf("put --os unix or --os windows before the payload", "script needs to know the host's system")
	}
	plan, err := screen.Interruptibly(cmd.Context(), func() (*launcher.Plan, error) { return a.plan(cmd, args, true) })
	if cmd.Context().Err() != nil {
		return err
	}
	if err = fault.Join(a.checkLateFlags(cmd, args, false), err, a.checkDestination()); err != nil {
		return err
	}
	if a.output == "" && cmd.ArgsLenAtDash() < 0 && !a.fromJobFile["script"] && slices.ContainsFunc(args, func(word string) bool { return word == "-o" || word == "--output" }) {
		a.warn("-o comes after " + args[0] + ", so it goes to the payload, and the launcher to standard output; -- before " + args[0] + " says so")
	}
	text, warnings, err := plan.Script(a.config.OS, launcher.ScriptOptions{Dir: a.config.Dir, Sudo: a.config.Sudo, As: a.config.As, Wait: a.wait})
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		a.warn(warning)
	}
	if a.output == "" || a.output == "-" {
		a.screen.Print(string(text))
		return nil
	}
	// It may hold secrets.
	mode := os.FileMode(0o700)
	if a.config.OS == "windows" {
		mode = 0o600
	}
	inputs := slices.Concat(a.envFiles, a.request.Files, []string{a.jobFile})
	if len(args) > 0 && !a.exec {
		inputs = append(inputs, args[0])
	}
	return saveLauncher(a.output, text, mode, inputs)
}

// checkDestination keeps a file's values out of a file that the shell has made for all to read.
func (a *app) checkDestination() error {
	const hint = "add -o launch.sh, which only you can read; for a pipe, add -o -"
	if !a.valuesFromFile {
		return nil
	}
	if a.output == "" {
		return fault.Hintf(hint, "the launcher would hold the values of --env-file, so it is written only with -o")
	}
	if info, err := os.Stdout.Stat(); a.output == "-" && err == nil && info.Mode().IsRegular() && info.Mode()&0o044 != 0 {
		return fault.Hintf(hint, "the launcher would hold the values of --env-file, and others can read the file that it would go to")
	}
	return nil
}

// saveLauncher writes the file of script -o, but never over one of its inputs.
func saveLauncher(path string, text []byte, mode fs.FileMode, inputs []string) error {
	old, err := os.Stat(path)
	switch {
	case err != nil:
		err = replaceFile(path, text, mode)
	case old.IsDir():
		err = errors.New("it is a folder")
	case !old.Mode().IsRegular(): // A device or a pipe must stay one.
		err = os.WriteFile(path, text, mode)
	default:
		for _, input := range inputs {
			if info, err := os.Stat(input); err == nil && os.SameFile(old, info) {
				return fmt.Errorf("-o %s would replace %s, which the launcher is made from", path, input)
			}
		}
		var target string
		if target, err = filepath.EvalSymlinks(path); err == nil {
			err = replaceFile(target, text, mode)
		}
	}
	if err == nil {
		return nil
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause // without the temporary file's name
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

// replaceFile renames last, so that a failure leaves what was there.
func replaceFile(path string, text []byte, mode fs.FileMode) error {
	f, err := os.CreateTemp(filepath.Dir(path), ".castoff-*")
	if err != nil {
		return err
	}
	_ = f.Chmod(mode) // It is private already, and some file systems have no modes.
	if _, err = f.Write(text); err == nil {
		err = f.Sync()
	}
	if closeErr := f.Close(); err == nil {
		err = closeErr
	}
	if err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name())
	}
	return err
}
