package inventory

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/castoff-cli/castoff/internal/textfile"
)

// variable is one of Ansible's. Empty text unsets it.
type variable struct {
	name, text string
	at         place
	kind       kind
}

// variables holds later ones last.
type variables []variable

// with keeps only what could be a connection variable.
func (vs variables) with(v variable) variables {
	name := strings.ToLower(v.name)
	if !strings.HasPrefix(name, "ansible_") {
		return vs
	}
	if name != v.name {
		v.name, v.kind = name, miscased
	}
	return append(vs, v)
}

func (vs variables) find(name string) (variable, bool) {
	for _, v := range slices.Backward(vs) {
		if v.name == name {
			return v, true
		}
	}
	return variable{}, false
}

func (g *group) set(v variable) (err error) {
	if v.name != "ansible_group_priority" {
		g.vars = g.vars.with(v)
	} else if g.priority, err = strconv.Atoi(v.text); err != nil {
		return errors.New("ansible_group_priority must be a whole number")
	}
	return nil
}

func (n node) variable(file string) variable {
	v := variable{name: n.key, text: n.text, at: n.at(file), kind: n.kind}
	if n.kind == list && len(n.items) > 0 && n.key == "ansible_winrm_transport" {
		v.kind = scalar
		for _, item := range n.items {
			v.text += item.text + ","
		}
	}
	return v
}

func (n node) variables(file string) variables {
	var vs variables
	for _, item := range n.items {
		vs = vs.with(item.variable(file))
	}
	return vs
}

var (
	varsExtensions = []string{"", ".yml", ".yaml", ".json"}
	vaultFileName  = lazyRegexp(`(?i)vault|secret`)
)

// varsFolder is a group_vars or host_vars folder. Its files are read on
// demand, so that one for hosts that are not selected can do no harm.
type varsFolder struct {
	path  string
	names map[string]bool
	read  map[string]variables
	warn  func(string)
}

func (c *catalog) varsFolders(name string) ([]*varsFolder, error) {
	var folders []*varsFolder
	for i, dir := range c.varsDirs {
		if slices.Contains(c.varsDirs[i+1:], dir) {
			continue
		}
		f := &varsFolder{path: filepath.Join(dir, name), names: map[string]bool{}, read: map[string]variables{}, warn: c.warn}
		files, err := os.ReadDir(f.path)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			continue
		} else if err != nil {
			return nil, err
		}
		for _, file := range files {
			f.names[file.Name()] = true
		}
		folders = append(folders, f)
	}
	return folders, nil
}

func (f *varsFolder) of(name string) (variables, error) {
	if vs, found := f.read[name]; found {
		return vs, nil
	}
	for _, extension := range varsExtensions {
		if f.names[name+extension] {
			vs, err := f.load(filepath.Join(f.path, name+extension), 0)
			f.read[name] = vs
			return vs, err
		}
	}
	return nil, nil
}

func (f *varsFolder) load(path string, depth int) (variables, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return f.loadFile(path, depth > 0)
	}
	files, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	var all variables
	for _, file := range files {
		name := file.Name()
		if name[0] == '.' || strings.HasSuffix(name, "~") || !slices.Contains(varsExtensions, filepath.Ext(name)) {
			continue
		}
		vs, err := f.load(filepath.Join(path, name), depth+1)
		if err != nil {
			return nil, err
		}
		all = append(all, vs...)
	}
	return all, nil
}

func (f *varsFolder) loadFile(path string, inFolder bool) (variables, error) {
	text, err := textfile.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(text, vaultMark) {
		// By Ansible's convention GROUP/vault holds only values that templates
		// in the files beside it refer to, and those are reported if needed.
		if inFolder && vaultFileName().MatchString(filepath.Base(path)) {
			f.warn(path + " is encrypted, and was left out")
			return nil, nil
		}
		return nil, hinted{place{path, 1}.errorf("the file is encrypted with Ansible Vault, and may say how to reach a selected host"), hintAnsible}
	}
	var root node
	if isJSON(text) {
		err = readJSON(path, text, func(n node) error { root = n; return nil })
	} else {
		root, err = parseYAML(path, text)
	}
	if err == nil && root.kind != mapping && root.kind != null {
		err = root.at(path).errorf("expected YAML lines of NAME: VALUE")
	}
	return root.variables(path), err
}

// scopes applies Ansible's precedence to the variables of hosts.
type scopes struct {
	groupVars, hostVars []*varsFolder
	// inherited holds the variables for each combination of groups.
	inherited map[string][]variables
}

func (c *catalog) scopes() (*scopes, error) {
	groupVars, groupErr := c.varsFolders("group_vars")
	hostVars, hostErr := c.varsFolders("host_vars")
	return &scopes{groupVars, hostVars, map[string][]variables{}}, cmp.Or(groupErr, hostErr)
}

// fill replaces what is in vars with the variables of e.
func (s *scopes) fill(vars map[string]variable, e *entry) error {
	clear(vars)
	if !e.inFile {
		return nil
	}
	layers, err := s.inherit(e.groups)
	if err != nil {
		return err
	}
	layers = append(slices.Clip(layers), e.vars)
	for _, f := range s.hostVars {
		vs, err := f.of(e.name)
		if err != nil {
			return err
		}
		layers = append(layers, vs)
	}
	for _, vs := range layers {
		for _, v := range vs {
			vars[v.name] = v
		}
	}
	return nil
}

// inherit returns the variables of groups and their ancestors, weakest first.
func (s *scopes) inherit(groups []*group) ([]variables, error) {
	var key []byte
	for _, g := range groups {
		key = binary.AppendVarint(key, int64(g.index))
	}
	if layers, found := s.inherited[string(key)]; found {
		return layers, nil
	}
	groups = reach(groups, func(g *group) []*group { return g.parents })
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
