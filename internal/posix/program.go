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
	commonFiles = []string{"main", "reply", "process", "directory", "record", "report", "queue"}
	verbFiles   = map[protocol.Verb][]string{
		protocol.Launch: {
			"lock", "session", "claim", "files", "launch", "detach", "supervise", "heartbeat", "payload",
			"tree", "freeze", "sweep", "prune",
		},
		protocol.Inspect: {"watch"},
		protocol.Wait:    {"watch"},
		protocol.Logs:    {"watch", "logs"},
		protocol.Stop:    {"tree", "freeze", "sweep", "prune", "stop"},
		protocol.Cancel:  {"stop"},
		protocol.Remove:  {"lock", "tree", "remove"},
		protocol.Survey:  {"session", "survey"},
	}
)

// requestVariables are assigned by requests whose program may not use them.
const requestVariables = " grace= use_sudo= content_hash= "

var programs sync.Map

// program returns the host program for a call, quoted as one word.
func program(c *protocol.Call, standalone bool) string {
	names := slices.Concat(commonFiles, verbFiles[c.Verb])
	if c.Sudo {
		names = append(names, "sudo")
	}
	if c.Job != nil && c.Job.ReadyKind != "" {
		names = append(names, "watch", "ready")
	}
	if c.Job != nil && c.Job.IfRunning == "replace" {
		names = append(names, "stop")
	}
	if standalone {
		names = append(names, "standalone")
	}
	key := strings.Join(names, " ")
	// A fleet's first launches all arrive here at once, and share the work.
	build, _ := programs.LoadOrStore(key, sync.OnceValue(func() string { return quote(assemble(names)) }))
	return build.(func() string)()
}

// assemble joins files without their comments and indentation. The text ends by
// listing the variables that they use, and calling shelter in main.sh.
func assemble(names []string) string {
	var text strings.Builder
	text.Grow(64 << 10)
	for _, name := range names {
		for line := range strings.Lines(scripts.Source("sh/" + name + ".sh")) {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
				text.WriteString(line + "\n")
			}
		}
	}
	used := variables(text.String() + requestVariables)
	text.WriteString(`castoff_variables="` + strings.Join(used, "= ") + "=\"\ncastoff_inherited=\"")
	for _, name := range used {
		text.WriteString("${" + name + "+ " + name + "}")
	}
	text.WriteString("\"\nshelter\n")
	return text.String()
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
