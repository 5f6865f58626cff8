package launcher

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/castoff-cli/castoff/internal/protocol"
)

const maxFiles = 100_000

var errTooLarge = &failure{
	text: fmt.Sprintf("the script and files are past the limit of %d MiB", MaxPayloadBytes>>20),
	hint: "have the script download what it needs",
}

// readFiles reads files and folders, in order of name, up to room bytes in all.
func readFiles(paths []string, room int) ([]protocol.File, error) {
	c := collector{room: room}
	sources := map[string]string{}
	for _, given := range paths {
		source, err := filepath.Abs(given)
		if err != nil {
			return nil, err
		}
		name := filepath.Base(source)
		switch other, taken := sources[name]; {
		case given == "" || source == filepath.Dir(source):
			return nil, fmt.Errorf("--file %q has no name to arrive under", given)
		case other == source:
			continue
		case taken:
			return nil, fmt.Errorf("--file %s and %s would both arrive as %s", other, source, name)
		}
		sources[name] = source
		if err := c.add(given, name, nil); err != nil {
			return nil, fmt.Errorf("--file: %w", err)
		}
	}
	slices.SortFunc(c.files, func(a, b protocol.File) int { return strings.Compare(a.Path, b.Path) })
	return c.files, nil
}

type collector struct {
	files []protocol.File
	room  int
}

// add follows symbolic links, whose targets the host would not have.
func (c *collector) add(source, target string, parents []fs.FileInfo) error {
	info, err := os.Stat(source)
	switch {
	case err != nil:
		return err
	case len(c.files) == maxFiles:
		return fmt.Errorf("past the limit of %d files", maxFiles)
	case info.Mode().IsRegular():
		return c.addFile(source, target, info)
	case !info.IsDir():
		return fmt.Errorf("%s is neither a file nor a folder", source)
	case slices.ContainsFunc(parents, func(p fs.FileInfo) bool { return os.SameFile(p, info) }):
		return fmt.Errorf("%s links to a folder that holds it", source)
	}
	entries, err := os.ReadDir(source)
	if err != nil {
		return err
	}
	c.files = append(c.files, protocol.File{Path: target, Dir: true})
	for _, entry := range entries {
		if err := c.add(filepath.Join(source, entry.Name()), target+"/"+entry.Name(), append(parents, info)); err != nil {
			return err
		}
	}
	return nil
}

func (c *collector) addFile(source, target string, info fs.FileInfo) error {
	if info.Size() > int64(c.room) {
		return errTooLarge
	}
	f, err := os.Open(source)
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
