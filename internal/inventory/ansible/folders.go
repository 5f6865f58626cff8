package ansible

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
	"github.com/castoff-cli/castoff/internal/inventory/document"
	"github.com/castoff-cli/castoff/internal/textfile"
)

// VaultFile names the variable that stands for an encrypted file among a host's.
const VaultFile = "ansible_ vault file"

var (
	varsExtensions = []string{"", ".yml", ".yaml", ".json"}
	vaultFileName  = regexp.MustCompile(`(?i)vault|secret`)
)

// varsFolder is a group_vars or host_vars folder. Its files are read on
// demand, so that one for hosts that are not selected can do no harm.
type varsFolder struct {
	path  string
	names map[string]bool
	read  map[string]document.Variables
}

// SameFile reports whether two paths lead to one file or folder.
func SameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func varsFolders(dirs []string, name string) ([]*varsFolder, error) {
	var folders []*varsFolder
	for i, dir := range dirs {
		if slices.ContainsFunc(dirs[i+1:], func(later string) bool { return SameFile(dir, later) }) {
			continue
		}
		f := &varsFolder{path: filepath.Join(dir, name), names: map[string]bool{}, read: map[string]document.Variables{}}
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

func (f *varsFolder) of(name string) (document.Variables, error) {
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

func (f *varsFolder) load(path string, depth int) (document.Variables, error) {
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
	var all document.Variables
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

func (f *varsFolder) loadFile(path string, inFolder bool) (document.Variables, error) {
	text, err := textfile.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(text, VaultMark) {
		// By Ansible's convention GROUP/vault holds only values that templates
		// in the files beside it refer to, and those are reported if needed.
		if inFolder && vaultFileName.MatchString(filepath.Base(path)) {
			return document.Variables{{Name: VaultFile, At: document.Place{File: path}, Kind: document.Vault}}, nil
		}
		return nil, fault.WithHint(document.Place{File: path, Line: 1}.Errorf("the file is encrypted with Ansible Vault, and may say how to reach a selected host"), HintListing)
	}
	var root document.Node
	if document.IsJSON(text) {
		err = document.ReadJSON(path, text, func(n document.Node) error { root = n; return nil })
	} else {
		root, err = document.ParseYAML(path, text)
	}
	if err == nil && root.Kind != document.Mapping && root.Kind != document.Null {
		err = root.At(path).Errorf("expected YAML lines of NAME: VALUE")
	}
	return root.Variables(path), err
}
