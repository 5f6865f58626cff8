package posix

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/castoff-cli/castoff/internal/protocol"
)

const (
	// inlineBytes is how much of the files travels inside the request. The rest
	// costs a round trip, but bash reads a piped script one byte at a time.
	inlineBytes = 32 << 10
	// putBytes keeps a printf within the limit on one argument, for shells in
	// which it is not built in.
	putBytes = 16 << 10
	// batchPaths keeps a mkdir or chmod within the limit on all arguments.
	batchPaths = 50
)

// request returns the call as assignments. A variable that is left out is empty.
// The supervisor gets this text too, so it has no file contents or password.
func request(c *protocol.Call) string {
	var text strings.Builder
	set := func(name, value string) {
		if value != "" {
			text.WriteString(name + "=" + quote(value) + "\n")
		}
	}
	set("verb", string(c.Verb))
	set("mark", c.Mark)
	set("dir", c.Dir)
	set("name", c.Name)
	set("run_id", c.Run)
	set("use_sudo", oneIf(c.Sudo))
	set("grace", hundredths(c.Grace))
	if c.Verb == protocol.Logs {
		set("offset", strconv.FormatInt(c.Offset, 10))
		set("follow", oneIf(c.Follow))
		if c.Tail >= 0 {
			set("tail_lines", strconv.Itoa(c.Tail))
		}
	}
	job := c.Job
	if job == nil {
		return text.String()
	}
	if job.Script != nil {
		set("script", job.Script.Path)
	}
	set("program", job.Program)
	set("interpreter", join(job.Interpreter))
	set("arguments", join(job.Args))
	set("environment", join(entries(job.Env)))
	set("cwd", job.Cwd)
	set("login", oneIf(job.Login))
	set("wanted_method", job.Detach)
	set("heartbeat", hundredths(job.Heartbeat))
	set("settle", hundredths(job.Settle))
	set("start_timeout", hundredths(job.StartTimeout))
	set("time_limit", hundredths(job.TimeLimit))
	set("ready_kind", job.ReadyKind)
	set("ready_value", job.ReadyValue)
	set("if_running", job.IfRunning)
	set("once", oneIf(job.Once))
	set("group", job.Group)
	set("slots", strconv.Itoa(job.Slots))
	if c.Run == "" {
		set("content_hash", job.Hash)
	} else {
		key := job.Key()
		set("key", key)
		// A job's first run gives it its salt, and then the host need not hash.
		set("first_digest", protocol.Digest(c.Run, key))
	}
	return text.String()
}

func entries(env []protocol.Variable) []string {
	words := make([]string, len(env))
	for i, v := range env {
		if words[i] = v.Name; !v.FromHost {
			words[i] += "=" + v.Value
		}
	}
	return words
}

func oneIf(set bool) string {
	if set {
		return "1"
	}
	return ""
}

// hundredths rounds up, so that no duration becomes "none".
func hundredths(d time.Duration) string {
	const unit = 10 * time.Millisecond
	return strconv.FormatInt(int64((d+unit-1)/unit), 10)
}

// manifest returns the function write_files, whose steps are in files.sh, and
// the contents that did not fit in room bytes. Those follow the request.
func manifest(job *protocol.Job, room int, word func(string) string) (text string, rest [][]byte) {
	var steps strings.Builder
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
			fmt.Fprintf(&steps, "put %s ''\n", path)
		case len(f.Data) <= room:
			room -= len(f.Data)
			for piece := range slices.Chunk(f.Data, putBytes) {
				fmt.Fprintf(&steps, "put %s '%s'\n", path, format(piece))
			}
		default:
			rest = append(rest, f.Data)
			fmt.Fprintf(&steps, "take %s %d\n", path, len(f.Data))
		}
	}
	if job.Script != nil {
		add("script/"+job.Script.Path, job.Script)
	}
	for i := range job.Files {
		add("files/"+job.Files[i].Path, &job.Files[i])
	}
	return "write_files() {\n:\n" + batches("make_folders", folders) + steps.String() + batches("make_executable", executables) + "}\n", rest
}

func batches(step string, paths []string) (text string) {
	for batch := range slices.Chunk(paths, batchPaths) {
		text += step + " " + strings.Join(batch, " ") + "\n"
	}
	return text
}

// Standalone returns a launcher that holds its whole request. It runs in a shell
// of its own, so that it can stand among other lines of a script, whatever
// options, variables and functions they have set.
func Standalone(c *protocol.Call) ([]byte, error) {
	files, _ := manifest(c.Job, 1<<30, quoteASCII)
	text := "{\n" + program(c, true) + "castoff_request=" + quoteASCII(request(c)) + "\n" + files +
		"eval \"$castoff_program\"\nmain\n} </dev/null\n"
	// No text holds its own hash, so no line of a payload can end the here-document.
	sum := sha256.Sum256([]byte(text))
	return fmt.Appendf(nil, "#!/bin/sh\n# Made by castoff script. It starts the job %s, detached, and confirms its heartbeat.\n"+
		"sh -s <<'castoff_%[2]x' || exit\n%[3]scastoff_%[2]x\n", c.Name, sum[:16], text), nil
}
