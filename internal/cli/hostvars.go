package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/castoff-cli/castoff/internal/envfile"
	"github.com/castoff-cli/castoff/internal/fault"
)

func variableNames(names *[]string) *value {
	return &value{placeholder: "NAME[,NAME]", set: func(arg string) error {
		for name := range strings.SplitSeq(arg, ",") {
			// What is no name is not quoted, as it may be KEY=SECRET.
			if name = strings.TrimSpace(name); !envfile.IsName(name) {
				return errors.New("it takes names made of letters, digits and _, and no values; -e gives all hosts one value")
			}
			if !slices.Contains(*names, name) {
				*names = append(*names, name)
			}
		}
		return nil
	}}
}

// withHostVars refuses a name that -e gives too. A generated launcher has no
// inventory, and reads the names on its host, as it does a bare -e.
func (a *app) withHostVars(env []string, standalone bool) ([]string, error) {
	for _, entry := range a.env {
		if name, _, _ := strings.Cut(entry, "="); slices.Contains(a.selection.HostVars, name) {
			return nil, fault.Hintf("leave one out; group_vars/all can give hosts a default", "both -e and --host-var set %s", name)
		}
	}
	switch {
	case standalone:
		return append(env, a.selection.HostVars...), nil
	case a.selection.HostVars != nil && a.selection.Inventories == nil:
		return nil, fault.Hintf("name one with -i, or give the value with -e", "--host-var %s needs an inventory to take its value from", a.selection.HostVars[0])
	}
	return env, nil
}
