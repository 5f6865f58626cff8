package inventory

import (
	"cmp"
	"encoding/binary"
	"os"
	"slices"
	"strings"

	"github.com/castoff-cli/castoff/internal/fault"
)

// scopes applies Ansible's precedence to the variables of hosts.
type scopes struct {
	catalog             *catalog
	groupVars, hostVars []*varsFolder
	// playbookDir is where Ansible would look for more variables.
	playbookDir string
	// inherited holds the variables for each combination of groups.
	inherited map[string][]variables
	// hostsOf holds the members of the groups that templates refer to.
	hostsOf map[*group][]*entry
}

// scopes is called once every inventory has been read. It gives what it can, even with an error.
func (a *ansibleReader) scopes(settings config) (*scopes, error) {
	s := &scopes{catalog: a.catalog, inherited: map[string][]variables{}, hostsOf: map[*group][]*entry{}}
	if settings != nil {
		s.playbookDir = "."
	}
	if v := settings.last("defaults.playbook_dir", "ANSIBLE_PLAYBOOK_DIR"); v.text != "" {
		s.playbookDir = configPath(v)
	}
	dirs := a.varsDirs
	var trustErr, groupErr, hostErr error
	if a.hasSource {
		if trustErr = a.checkTrust(s.playbookDir); trustErr == nil {
			dirs = append(slices.Clip(dirs), s.playbookDir)
		}
	}
	s.groupVars, groupErr = varsFolders(dirs, "group_vars")
	s.hostVars, hostErr = varsFolders(dirs, "host_vars")
	return s, fault.Join(trustErr, groupErr, hostErr)
}

// checkTrust holds the current folder's variables to the rule for its ansible.cfg.
func (a *ansibleReader) checkTrust(dir string) error {
	if dir != "." || !isWorldWritable(".") || slices.ContainsFunc(a.varsDirs, func(dir string) bool { return sameFile(dir, ".") }) {
		return nil
	}
	for _, name := range []string{"group_vars", "host_vars"} {
		if _, err := os.Stat(name); err == nil {
			return fault.Hintf(`to trust it, set ANSIBLE_PLAYBOOK_DIR="$PWD"; to do without it, work in another folder`,
				"./%s is in a folder that anyone may write to", name)
		}
	}
	return nil
}

// layers returns the variables of e, weakest first.
func (s *scopes) layers(e *entry) ([]variables, error) {
	if !e.inFile {
		return nil, nil
	}
	layers, err := s.inherit(e)
	if err != nil {
		return nil, err
	}
	layers = append(slices.Clip(layers), e.vars)
	for _, f := range s.hostVars {
		vs, err := f.of(e.name)
		if err != nil {
			return nil, err
		}
		layers = append(layers, vs)
	}
	return layers, nil
}

// fill replaces what is in vars with those variables of e that could be connection variables.
func (s *scopes) fill(vars map[string]variable, e *entry) error {
	clear(vars)
	layers, err := s.layers(e)
	for _, vs := range layers {
		for i := range vs {
			if strings.HasPrefix(vs[i].name, "ansible_") {
				vars[vs[i].name] = vs[i]
			}
		}
	}
	return err
}

// find returns any variable of e, which is null if it is not set.
func (s *scopes) find(e *entry, name string) (variable, error) {
	layers, err := s.layers(e)
	for _, vs := range slices.Backward(layers) {
		if v, found := vs.find(name); found {
			return v, nil
		}
	}
	return variable{}, err
}

func (s *scopes) members(g *group) []*entry {
	if s.hostsOf[g] == nil {
		s.hostsOf[g] = g.members()
	}
	return s.hostsOf[g]
}

// inherit returns the variables of the groups of e, weakest first.
func (s *scopes) inherit(e *entry) ([]variables, error) {
	var key []byte
	for _, g := range e.groups {
		key = binary.AppendVarint(key, int64(g.index))
	}
	if layers, found := s.inherited[string(key)]; found {
		return layers, nil
	}
	groups := e.ancestors()
	slices.SortFunc(groups, func(a, b *group) int {
		return cmp.Or(cmp.Compare(a.depth, b.depth), cmp.Compare(a.priority, b.priority), cmp.Compare(a.name, b.name))
	})
	var layers []variables
	for _, g := range groups {
		layers = append(layers, g.vars)
	}
	// The first group is all, whose files are weaker than any other group's, in any folder.
	for _, part := range [][]*group{groups[:1], groups[1:]} {
		for _, f := range s.groupVars {
			for _, g := range part {
				vs, err := f.of(g.name)
				if err != nil {
					return nil, err
				}
				layers = append(layers, vs)
			}
		}
	}
	layers = slices.DeleteFunc(layers, func(vs variables) bool { return len(vs) == 0 })
	s.inherited[string(key)] = layers
	return layers, nil
}

// text returns a variable of e, with its references filled in.
func (s *scopes) text(v variable, e *entry) (string, error) {
	f := filler{scopes: s}
	return f.plain(scoped{v, e})
}
