package cli

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// otherNames lists what people call a flag, from another verb or another tool.
var otherNames = map[string][]string{
	"time-limit":      {"timeout"},
	"start-timeout":   {"timeout"},
	"connect-timeout": {"timeout"},
	"timeout":         {"time-limit"},
	"args":            {"arguments"},
	"env":             {"environment", "vars"},
	"sudo":            {"become"},
	"parallel":        {"forks"},
	"batch":           {"serial"},
	"key":             {"private-key", "key-file", "identity"},
}

// nearestFlags returns a question about the flags of cmd that name may stand for, or "".
func nearestFlags(cmd *cobra.Command, name string) string {
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
	return nearest(names, "--", name)
}

// nearest is nearestFlags for any names, which it spells with a prefix.
func nearest(names []string, prefix, name string) string {
	// The library compares only the names of commands.
	flags := &cobra.Command{}
	for _, each := range names {
		flags.AddCommand(&cobra.Command{Use: each, SuggestFor: otherNames[each], Run: func(*cobra.Command, []string) {}})
	}
	// Two edits turn any short word into another.
	for distance := range min(2, len(name)/2) + 1 {
		flags.SuggestionsMinimumDistance = distance
		if near := flags.SuggestionsFor(name); len(near) > 0 {
			return "did you mean " + prefix + strings.Join(near, " or "+prefix) + "?"
		}
	}
	return ""
}
