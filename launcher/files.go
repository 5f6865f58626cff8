package launcher

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/castoff-cli/castoff/internal/fault"
	"github.com/castoff-cli/castoff/internal/host/protocol"
)

const maxFiles = 100_000

var errTooLarge = &fault.Error{
	Text: fmt.Sprintf("the script and files exceed the limit of %d MiB", MaxPayloadBytes>>20),
	Hint: "have the script download what it needs",
}

// readFiles reads files and folders, and all of more, in order of name, up to room bytes in all.
func readFiles(paths []string, more fs.FS, room int) ([]protocol.File, error) {
	c := collector{from: disk{}, room: room}
	if err := c.addPaths(paths); err != nil {
		return nil, fault.Field("Files", err)
	}
	if err := c.addFS(more); err != nil {
		return nil, fault.Field("FS", err)
	}
	slices.SortFunc(c.files, func(a, b protocol.File) int { return strings.Compare(a.Path, b.Path) })
	return c.files, nil
}

// pathsBeside gives [protocol.Job.Beside].
func pathsBeside(script string, files []string) (paths []string) {
	folder, _ := filepath.Abs(filepath.Dir(script)) // Without it, no path is relative to it.
	for _, file := range files {
		source, _ := filepath.Abs(file)
		if path, err := filepath.Rel(folder, source); err == nil && filepath.IsLocal(path) {
			paths = append(paths, filepath.ToSlash(path))
		}
	}
	slices.Sort(paths)
	sent := append(slices.Clone(paths), baseName(script))
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool {
		return !strings.Contains(path, "/") || slices.ContainsFunc(sent, func(other string) bool { return strings.HasPrefix(path, other+"/") })
	})
}

func (c *collector) addPaths(paths []string) error {
	sources := map[string]string{}
	for _, given := range paths {
		source, err := filepath.Abs(given)
		if err != nil {
			return err
		}
		name := filepath.Base(source)
		switch other, taken := sources[name]; {
		case given == "" || source == filepath.Dir(source):
			return fmt.Errorf("--file %q has no name to arrive under", given)
		case other == source:
			continue
		case taken:
			return fmt.Errorf("--file %s and %s would both arrive as %s", other, source, name)
		}
		sources[name] = source
		if err := c.add(given, name, nil); err != nil {
			return fmt.Errorf("--file: %w", err)
		}
	}
	return nil
}

func (c *collector) addFS(from fs.FS) error {
	if from == nil {
		return nil
	}
	entries, err := fs.ReadDir(from, ".")
	if err != nil {
		return err
	}
	c.from = from
	given := c.files
	for _, entry := range entries {
		name := entry.Name()
		if slices.ContainsFunc(given, func(f protocol.File) bool { return f.Path == name }) {
			return fmt.Errorf("two files would both arrive as %s", name)
		}
		if err := c.add(name, name, nil); err != nil {
			return err
		}
	}
	for i := len(given); i < len(c.files); i++ {
		c.files[i].FromFS = true
	}
	return nil
}

// disk takes paths as the user gave them, which os.DirFS would refuse.
type disk struct{}

func (disk) Open(name string) (fs.File, error)     { return os.Open(name) }
func (disk) Stat(name string) (fs.FileInfo, error) { return os.Stat(name) }

type collector struct {
	from  fs.FS
	files []protocol.File
	room  int
}

// add follows symbolic links, whose targets the host would not have.
func (c *collector) add(source, target string, parents []fs.FileInfo) error {
	info, err := fs.Stat(c.from, source)
	switch {
	case slices.ContainsFunc(strings.Split(target, "/"), func(name string) bool { return name == "" || name == "." || name == ".." }),
		strings.Contains(target, "\x00"):
		return fmt.Errorf("%q is not a path within a folder", target)
	case err != nil:
		return err
	case len(c.files) == maxFiles:
		return fmt.Errorf("over the limit of %d files", maxFiles)
	case info.Mode().IsRegular():
		return c.addFile(source, target, info)
	case !info.IsDir():
		return fmt.Errorf("%s is neither a file nor a folder", source)
	case slices.ContainsFunc(parents, func(p fs.FileInfo) bool { return os.SameFile(p, info) }):
		return fmt.Errorf("%s links to a folder that holds it", source)
	}
	entries, err := fs.ReadDir(c.from, source)
	if err != nil {
		return err
	}
	c.files = append(c.files, protocol.File{Path: target, Dir: true})
	for _, entry := range entries {
		if err := c.add(strings.TrimSuffix(source, "/")+"/"+entry.Name(), target+"/"+entry.Name(), append(parents, info)); err != nil {
			return err
		}
	}
	return nil
}

func (c *collector) addFile(source, target string, info fs.FileInfo) error {
	if info.Size() > int64(c.room) {
		return errTooLarge
	}
	f, err := c.from.Open(source)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	// The file may be growing.
	data, err := io.ReadAll(io.LimitReader(f, int64(c.room)+1))
	if err != nil {
		return err
	}
	if c.room -= len(data); c.room < 0 {
		return errTooLarge
	}
	c.files = append(c.files, protocol.File{Path: target, Data: data, Executable: info.Mode()&0o100 != 0})
	return nil
}
