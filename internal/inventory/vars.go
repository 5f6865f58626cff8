package inventory

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/castoff-cli/castoff/internal/fault"
	"github.com/castoff-cli/castoff/internal/textfile"
)

// vaultFile names the variable that stands for an encrypted file among a host's.
const vaultFile = "ansible_ vault file"

var (
	varsExtensions = []string{"", ".yml", ".yaml", ".json"}
	vaultFileName  = regexp.MustCompile(`(?i)vault|secret`)
)

// varsFolder is a group_vars or host_vars folder. Its files are read on
// demand, so that one for hosts that are not selected can do no harm.
type varsFolder struct {
	path  string
	names map[string]bool
	read  map[string]variables
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func varsFolders(dirs []string, name string) ([]*varsFolder, error) {
	var folders []*varsFolder
	for i, dir := range dirs {
		if slices.ContainsFunc(dirs[i+1:], func(later string) bool { return sameFile(dir, later) }) {
			continue
		}
		f := &varsFolder{path: filepath.Join(dir, name), names: map[string]bool{}, read: map[string]variables{}}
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
		if inFolder && vaultFileName.MatchString(filepath.Base(path)) {
			return variables{{name: vaultFile, at: place{file: path}, kind: vault}}, nil
		}
		return nil, fault.WithHint(place{path, 1}.errorf("the file is encrypted with Ansible Vault, and may say how to reach a selected host"), hintAnsible)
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
