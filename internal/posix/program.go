package posix

import (
	"slices"
	"strings"
	"sync"

	"github.com/castoff-cli/castoff/internal/protocol"
	"github.com/castoff-cli/castoff/scripts"
)

// Each call sends only the files that it needs, since the host parses them all.
var (
	commonFiles = []string{"main", "reply", "process", "directory", "record", "ending", "queue"}
	verbFiles   = map[protocol.Verb][]string{
		protocol.Launch: {
			"lock", "session", "claim", "files", "launch", "detach", "supervise", "heartbeat", "payload",
			"tree", "freeze", "sweep", "prune",
		},
		protocol.Inspect: {"pick", "watch"},
		protocol.Wait:    {"pick", "watch"},
		protocol.Logs:    {"pick", "watch", "logs"},
		protocol.Stop:    {"pick", "tree", "freeze", "sweep", "prune", "stop"},
		protocol.Cancel:  {"pick", "stop"},
		protocol.Remove:  {"pick", "lock", "tree", "remove"},
		protocol.Survey:  {"session", "survey"},
	}
)

// launcherFiles are of no use to a supervisor, which would parse them and hold them in memory.
var launcherFiles = []string{"lock", "session", "claim", "files", "launch", "detach", "report", "ending", "stop"}

// requestVariables are assigned by requests whose program may not use them.
const requestVariables = " grace= use_sudo= content_hash= "

var programs sync.Map

// program returns the lines of sh that bring the host program for a call. They
// leave in castoff_program what is then to be evaluated.
func program(c *protocol.Call, standalone bool) string {
	names := slices.Concat(commonFiles, verbFiles[c.Verb])
	ready := c.Job != nil && c.Job.ReadyKind != ""
	if c.Sudo {
		names = append(names, "sudo")
	}
	if ready {
		names = append(names, "watch", "ready")
	}
	if c.Job != nil && c.Job.IfRunning == "replace" {
		names = append(names, "stop")
	}
	if standalone {
		names = append(names, "standalone")
	} else {
		names = append(names, "report")
	}
	// A fleet's first launches all arrive here at once, and share the work.
	build, _ := programs.LoadOrStore(strings.Join(names, " "), sync.OnceValue(func() string {
		// Root's shell, a readiness check and a launcher's own functions all reach across the divide.
		passed, kept := divide(names, !c.Sudo && !ready && !standalone)
		return "castoff_program=" + quote(passed+shelter(passed+kept, standalone)) + "\n" + kept
	}))
	return build.(func() string)()
}

// divide joins files without their comments and indentation. If asked to, it
// keeps those that a supervisor does not need out of the text that is passed on.
func divide(names []string, asked bool) (passed, kept string) {
	var texts [2]strings.Builder
	for _, name := range names {
		text, source := &texts[0], scripts.Source("sh/"+name+".sh")
		if asked && slices.Contains(launcherFiles, name) {
			text = &texts[1]
		}
		text.Grow(len(source))
		for line := range strings.Lines(source) {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
				text.WriteString(line + "\n")
			}
		}
	}
	return texts[0].String(), texts[1].String()
}

// shelter lists the variables that text uses, and calls shelter in main.sh.
func shelter(text string, standalone bool) string {
	used := variables(text + requestVariables)
	anySet := "${" + strings.Join(used, "+1}${") + "+1}"
	if standalone {
		anySet = "1" // For a launcher that has to fit into user data, bytes are dearer than a millisecond.
	}
	return `castoff_variables="` + strings.Join(used, " ") + "\"\nshelter \"" + anySet + "\"\n"
}

// variables lists the lower-case names that text expands or assigns.
func variables(text string) []string {
	var names []string
	isName := func(b byte) bool { return b == '_' || 'a' <= b && b <= 'z' || '0' <= b && b <= '9' }
	var end int
	for start := 1; start < len(text); start = end + 1 {
		for end = start; end < len(text) && isName(text[end]); {
			end++
		}
		name := text[start:end]
		if name == "" || name[0] < 'a' || strings.HasPrefix(name, "castoff_") {
			continue
		}
		expanded := text[start-1] == '$' || strings.HasSuffix(text[:start], "${")
		assigned := strings.ContainsRune(" \n(", rune(text[start-1])) && strings.HasPrefix(text[end:], "=")
		if expanded || assigned {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
