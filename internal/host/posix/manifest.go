package posix

import (
	"fmt"
	"slices"
	"strings"

	"github.com/castoff-cli/castoff/internal/host/protocol"
)

const (
	// inlineBytes is how much of the files travels inside the request. The rest
	// costs a round trip, but bash reads a piped script one byte at a time.
	inlineBytes = 32 << 10
	// appendBytes keeps a printf within the limit on one argument, for shells in
	// which it is not built in.
	appendBytes = 16 << 10
	// batchPaths keeps a mkdir or chmod within the limit on all arguments.
	batchPaths = 50
	// manyFiles is the most whose steps travel inside the request, and how many
	// the host writes between two signs of life.
	manyFiles = 200
)

// manifest returns the function write_files, whose steps are in files.sh and upload.sh,
// and the contents that did not fit in room bytes. Those follow the request.
func manifest(job *protocol.Job, room int, word func(string) string) (text string, rest [][]byte) {
	text, rest = steps(job.Script, job.Files, word, func(data []byte) bool {
		if len(data) > room {
			return false
		}
		room -= len(data)
		return true
	})
	return "write_files() {\n:\n" + text + "}\n", rest
}

// A longManifest is for many files. Its steps follow the request too, and hold
// the small files, which then cost the host no fork.
type longManifest struct {
	// large holds the other contents, which go before the steps.
	large [][]byte
	// parts make the steps as they are sent, so that a fleet does not hold a copy for each host.
	parts     []func() []byte
	stepBytes int
}

func newLongManifest(job *protocol.Job) (m longManifest) {
	add := func(script *protocol.File, files []protocol.File, last string) {
		text, rest := steps(script, files, quote, isSmall)
		m.large, m.stepBytes = append(m.large, rest...), m.stepBytes+len(text)+len(last)
		m.parts = append(m.parts, func() []byte {
			text, _ := steps(script, files, quote, isSmall)
			return []byte(text + last)
		})
	}
	for files := range slices.Chunk(job.Files, manyFiles) {
		add(nil, files, "reply busy 0\n")
	}
	add(job.Script, nil, "written=\n")
	return m
}

func (m longManifest) text() string {
	return fmt.Sprintf("write_files() { follow_steps %d; }\n", m.stepBytes)
}

// isSmall reports whether printf writes data for less than a fork of dd costs.
func isSmall(data []byte) bool {
	return len(data) <= 2*appendBytes && len(format(data))-len(data) <= appendBytes/2
}

// steps writes the script, if there is one, and the files. It returns the contents that it does not hold.
func steps(script *protocol.File, files []protocol.File, word func(string) string, holds func([]byte) bool) (text string, rest [][]byte) {
	var writes strings.Builder
	var folders, executables []string
	add := func(path string, f *protocol.File) {
		if path = word(path); f.Dir {
			folders = append(folders, path)
			return
		}
		if f.Executable {
			executables = append(executables, path)
		}
		switch {
		case len(f.Data) == 0:
			fmt.Fprintf(&writes, "append_file %s ''\n", path)
		case holds(f.Data):
			for piece := range slices.Chunk(f.Data, appendBytes) {
				fmt.Fprintf(&writes, "append_file %s '%s'\n", path, format(piece))
			}
		default:
			rest = append(rest, f.Data)
			fmt.Fprintf(&writes, "extract_file %s %d\n", path, len(f.Data))
		}
	}
	if script != nil {
		add("script/"+script.Path, script)
	}
	for i := range files {
		add("files/"+files[i].Path, &files[i])
	}
	return batches("make_folders", folders) + writes.String() + batches("make_executable", executables), rest
}

func batches(step string, paths []string) string {
	var text strings.Builder
	for batch := range slices.Chunk(paths, batchPaths) {
		text.WriteString(step + " " + strings.Join(batch, " ") + "\n")
	}
	return text.String()
}
