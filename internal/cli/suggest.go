package cli

import (
	"cmp"
	"runtime"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/castoff-cli/castoff/launcher"
)

// allHosts stands for the whole selection where a host's index is expected.
const allHosts = -1

// suggest spells a command that reaches a job as this one did. It repeats none
// of the job's flags, which may hold secrets.
func (r *reporter) suggest(verb string, index int, run launcher.Run, flags ...string) string {
	words := []string{"castoff", verb}
	switch {
	case index == allHosts || r.alone():
		words = append(words, r.typedHosts...)
	case r.inventories == nil:
		words = append(words, "-H", r.hosts[index].Name)
	default:
		for _, path := range r.inventories {
			words = append(words, "-i", path)
		}
		for _, host := range r.hostArgs {
			words = append(words, "-H", host)
		}
		words = append(words, "-l", r.hosts[index].Name)
	}
	words = append(append(words, r.typedLogin...), cmp.Or(r.job, run.Name))
	if run.ID != "" {
		words = append(words, "--run", run.ID)
	}
	words = append(words, flags...)
	for i, word := range words {
		words[i] = quote(word)
	}
	return strings.Join(words, " ")
}

// quote spells a word for the user's shell.
func quote(word string) string {
	switch {
	case runtime.GOOS == "windows" && strings.ContainsAny(word, " \t&|<>^,;()@#{}'"):
		return `"` + word + `"`
	case runtime.GOOS == "windows":
		return word
	case strings.ContainsAny(word, "[!*?#") && !strings.Contains(word, "'"):
		return "'" + word + "'"
	}
	return shellquote.Join(word)
}

// changedFlags lists the flags under the headings that the user gave.
func changedFlags(cmd *cobra.Command, headings ...string) (flags []*pflag.Flag) {
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if slices.Contains(headings, groupOf(f)) {
			flags = append(flags, f)
		}
	})
	return flags
}

// typed gives flags back as words.
func typed(flags []*pflag.Flag) (words []string) {
	for _, f := range flags {
		name := "--" + f.Name
		if f.Shorthand != "" {
			name = "-" + f.Shorthand
		}
		if v, ok := f.Value.(*value); ok {
			for _, arg := range v.given {
				words = append(words, name, arg)
			}
		} else if f.Value.String() == "true" {
			words = append(words, name)
		}
	}
	return words
}
