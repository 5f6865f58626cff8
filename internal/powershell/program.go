// Package powershell sends calls to the Windows host program, which it puts
// together from the files in scripts/powershell.
package powershell

import (
	"encoding/base64"
	"encoding/binary"
	"strings"
	"sync"
	"unicode/utf16"

	"github.com/castoff-cli/castoff/internal/protocol"
	"github.com/castoff-cli/castoff/scripts"
)

// sharedFiles start every program. A launcher passes them on to its supervisor.
var sharedFiles = []string{"request", "win32", "process", "directory", "record"}

// launchFiles are what a launcher and a supervisor share beyond those.
var launchFiles = []string{"erase", "queue", "spawn"}

var verbFiles = map[protocol.Verb][]string{
	protocol.Launch:  {"lock", "claim", "command", "task", "detach", "tail", "launch"},
	protocol.Inspect: {"watch"},
	protocol.Wait:    {"watch"},
	protocol.Logs:    {"watch", "tail", "logs"},
	protocol.Stop:    {"tree", "stop"},
	protocol.Cancel:  {"tree", "stop"},
	protocol.Remove:  {"tree", "lock", "erase", "remove"},
	protocol.Survey:  {"survey"},
}

// A program is PowerShell text in two parts, which run as one.
type program struct{ shared, own string }

// programFor leaves out the files that the call does not need: each has to be
// sent, scanned for viruses and parsed.
func programFor(call *protocol.Call, standalone bool) program {
	p := program{
		shared: source(sharedFiles...),
		own:    source("reply", "report") + source(verbFiles[call.Verb]...),
	}
	if call.Verb == protocol.Launch {
		p.shared += source(launchFiles...)
		if call.Job.IfRunning == "replace" {
			p.own += source("tree", "stop")
		}
		if call.Job.ReadyKind != "" {
			p.own += source("ready")
		}
	}
	// The call comes last, so that a program which is cut short does nothing.
	if standalone {
		p.own += source("standalone") + "Invoke-Standalone\n"
	} else {
		p.own += "Invoke-Call { Invoke-" + string(call.Verb) + " }\n"
	}
	return p
}

func supervisorProgram() string {
	return source("tree", "heartbeat", "supervise") + "Invoke-Supervisor\n"
}

var stripped sync.Map // from a file's name to its text

// source joins files of the host program, without comment lines and indentation.
func source(names ...string) string {
	var all strings.Builder
	for _, name := range names {
		text, ok := stripped.Load(name)
		if !ok {
			text, _ = stripped.LoadOrStore(name, strip(scripts.Source("powershell/"+name+".ps1")))
		}
		all.WriteString(text.(string))
	}
	return all.String()
}

func strip(text string) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			kept.WriteString(line + "\n")
		}
	}
	return kept.String()
}

// receive returns the arguments with which powershell.exe runs receive.ps1,
// given its parameters as PowerShell expressions. They hold nothing that
// cmd.exe, PowerShell or bash would read as special.
func receive(parameters ...string) string {
	script := "&{" + source("receive") + "} " + strings.Join(parameters, " ")
	var wide []byte
	for _, unit := range utf16.Encode([]rune(script)) {
		wide = binary.LittleEndian.AppendUint16(wide, unit)
	}
	// Without -InputFormat None, PowerShell 5.1 may read standard input itself.
	return "-NoProfile -NonInteractive -ExecutionPolicy Bypass -InputFormat None -EncodedCommand " +
		base64.StdEncoding.EncodeToString(wide)
}

// PowerShell also takes four typographic quotes for a single quote.
var quoteDoubler = strings.NewReplacer("'", "''", "\u2018", "\u2018\u2018", "\u2019", "\u2019\u2019", "\u201a", "\u201a\u201a", "\u201b", "\u201b\u201b")

func literal(text string) string { return "'" + quoteDoubler.Replace(text) + "'" }
