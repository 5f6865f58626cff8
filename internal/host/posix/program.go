package posix

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/castoff-cli/castoff/internal/host/protocol"
	"github.com/castoff-cli/castoff/scripts"
)

// A selection names the files of scripts/sh that a call needs. It is sent no
// others, since the host parses them all.
type selection struct {
	// passed is what a second shell gets too: the supervisor's, or root's.
	passed []string
	kept   []string
}

// selectFiles takes the request's values by field name. A file that depends on
// one may be called only where the sh has tested that field.
func selectFiles(verb protocol.Verb, req map[string]string, standalone bool) selection {
	if verb == enter {
		return enterFiles(req)
	}
	var s selection
	add := func(when bool, passed, kept string) {
		if when {
			s.passed, s.kept = append(s.passed, strings.Fields(passed)...), append(s.kept, strings.Fields(kept)...)
		}
	}
	add(true, "shell system process", "")
	add(standalone, "", "standalone")
	add(!standalone, "", "reply")
	add(verb == protocol.Survey, "", "session survey")
	add(verb != protocol.Survey, "clock record observe", "call directory")
	add(verb != protocol.Survey && verb != protocol.Remove, "", "ending queue")

	add(verb == protocol.Inspect, "", "pick mtime inspect places")
	add(verb == protocol.Wait, "", "pick watch look")
	add(verb == protocol.Logs, "", "pick watch size parts seek logs")
	add(verb == protocol.Values, "", "pick retained values")
	add(verb == protocol.Fetch, "", "pick retained values size fetch")
	add(req["outputs"] != "" && !standalone, "", "outputs")
	add(verb == protocol.Cancel, "", "pick cancel change")
	add(verb == protocol.Stop, "", "pick cancel change stop tree closure freeze sweep prune retain leftovers closures")
	add(verb == protocol.Remove, "", "pick lock tree closure retained remove")
	add(req["older_than"] != "", "", "ending mtime expire retain")

	add(verb == protocol.Stop || verb == protocol.Remove, "", "stray unhook")
	add(req["stops"] != "", "marks spare", "")
	add(req["stops"] != "" && verb != protocol.Remove, "chase", "")

	if verb == protocol.Launch {
		add(true, "supervise alarm heartbeat relay payload conclude", "lock session methods digest claim files detach confirm launch")
		add(true, "tree closure freeze sweep prune retain", "")
		add(req["cwd"] != "", "", "workdir")
		add(req["client"] != "", "", "retry")
		add(req["upload"] != "", "", "size upload")
		add(req["once"] != "", "flush", "")
		add(req["sudo"] != "", "root_values", "")
		add(req["time_limit"] != "0", "limit", "")
		add(req["attempts"] != "", "attempts size log_end", "")
		add(req["reboots"] != "", "vault owner errands hook unhook call", "rebootable")
		add(req["idle_limit"] != "", "limit size log_end idle", "")
		add(req["log_limit"] != "", "size parts rotate", "")
		add(req["log_limit"] != "" && req["ready"] == "log", "ready_parts", "")
		add(req["special"] != "", "special", "")
		add(req["program"] != "", "program", "")
		add(req["login"] != "", "login", "")
		add(req["detach"] != "auto", "", "forced")
		add(req["group"] != "", "queue turn", "group")
		add(req["if_running"] == "queue", "queue turn", "")
		add(req["if_running"] == "replace", "queue turn", "cancel stop replace")
		add(req["client"] != "" && slices.Contains(s.passed, "turn"), "doze", "")
		add(req["client"] != "" && req["group"] != "", "", "grouped")
		add(req["ready"] != "", "", "watch ready")
		add(req["ready"] == "file", "ready_file", "")
		add(req["ready"] == "port", "ready_port", "")
		add(req["ready"] == "cmd", "", "ready_cmd")
	}
	if req["sudo"] != "" && verb != protocol.Survey {
		// Root's shell may be asked to run any function.
		s = selection{passed: slices.Concat(s.passed, s.kept, []string{"sudo"})}
	}
	slices.Sort(s.passed)
	s.passed = slices.Compact(s.passed)
	s.kept = slices.DeleteFunc(s.kept, func(name string) bool { return slices.Contains(s.passed, name) })
	return s
}

var programs sync.Map

// program returns the lines of sh that bring the host program for a call. They
// leave in castoff_program what [begin] then evaluates.
func program(verb protocol.Verb, request []protocol.Field) string {
	s := selectFiles(verb, valuesOf(request), false)
	// A fleet's first launches all arrive here at once, and share the work.
	build, _ := programs.LoadOrStore(string(verb)+strings.Join(s.passed, " ")+"/"+strings.Join(s.kept, " "), sync.OnceValue(func() string {
		passed, kept := assemble(s.passed), assemble(s.kept)
		return "castoff_program=" + quote(passed+shelter(request, false, passed+kept)) + "\n" + kept
	}))
	return build.(func() string)()
}

func valuesOf(request []protocol.Field) map[string]string {
	values := map[string]string{}
	for _, f := range request {
		values[f.Name] = f.Value + join(f.List)
	}
	return values
}

// begin starts a program. It comes last, so that one which is cut short does nothing.
func begin(verb protocol.Verb) string {
	return "eval \"$castoff_program\"\nmain verb_" + string(verb) + "\n"
}

func source(name string) string { return scripts.Source("sh/" + name + ".sh") }

func assemble(names []string) string {
	var text strings.Builder
	for _, name := range names {
		text.WriteString(minify(source(name)))
	}
	return text.String()
}

var hereDocument = regexp.MustCompile(`<<(-?)['"]?(\w+)`)

// minify drops comment lines and indentation, except from here-documents.
func minify(source string) string {
	var text strings.Builder
	var tabs, end string
	for line := range strings.Lines(source) {
		if end != "" {
			if line = strings.TrimLeft(line, tabs); line == end {
				end = ""
			}
			text.WriteString(line)
			continue
		}
		if line = strings.TrimLeft(line, " \t"); line == "\n" || line[0] == '#' {
			continue
		}
		if strings.Contains(line, "<<") {
			if found := hereDocument.FindStringSubmatch(line); found != nil {
				tabs, end = strings.ReplaceAll(found[1], "-", "\t"), found[2]+"\n"
			}
		}
		text.WriteString(line)
	}
	return text.String()
}

// shelter lists the variables that the code names, and calls shelter in shell.sh.
func shelter(request []protocol.Field, standalone bool, code string) string {
	names := declared(source("variables"))
	if standalone {
		// For user data, bytes are dearer than a fork: standalone.sh finds the lower-case ones itself.
		names = slices.DeleteFunc(names, func(name string) bool { return name == strings.ToLower(name) })
		return `castoff_variables="` + strings.Join(names, " ") + "\"\nshelter 1\nset +u\n"
	}
	named := map[string]bool{}
	for _, word := range strings.FieldsFunc(code, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		named[word] = true
	}
	// The upper-case ones are for the commands that it runs.
	names = slices.DeleteFunc(names, func(name string) bool { return name == strings.ToLower(name) && !named[name] })
	for _, f := range request {
		names = append(names, "req_"+f.Name)
	}
	return `castoff_variables="` + strings.Join(names, " ") + "\"\nshelter \"${" + strings.Join(names, "+1}${") + "+1}\"\n"
}

// declared reads declarations, which are empty assignments and comments.
func declared(text string) (names []string) {
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		for _, word := range strings.Fields(line) {
			names = append(names, strings.TrimSuffix(word, "=''"))
		}
	}
	return names
}
