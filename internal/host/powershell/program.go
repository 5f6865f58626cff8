// Package powershell sends calls to the Windows host program, which it puts
// together from the files in scripts/powershell.
package powershell

import (
	"encoding/base64"
	"encoding/binary"
	"strings"
	"sync"
	"unicode/utf16"

	"github.com/castoff-cli/castoff/internal/host/protocol"
	"github.com/castoff-cli/castoff/scripts"
)

// sharedFiles start every program. A launcher passes them on to its supervisor.
var sharedFiles = []string{"request", "win32", "process", "directory", "record"}

// launchFiles are what a launcher and a supervisor share beyond those.
var launchFiles = []string{"erase", "port", "queue", "spawn", "tree"}

var verbFiles = map[protocol.Verb][]string{
	protocol.Launch:  {"lock", "decide", "claim", "command", "task", "handover", "detach", "tail", "ending", "confirm", "launch"},
	protocol.Inspect: {"tail", "ending", "inspect"},
	protocol.Wait:    {"watch", "tail", "ending"},
	protocol.Logs:    {"watch", "tail", "ending", "logs"},
	protocol.Stop:    {"tree", "erase", "guard", "unhook", "stray", "stop"},
	protocol.Cancel:  {"tree", "erase", "guard", "unhook", "stray", "stop"},
	protocol.Remove:  {"tree", "lock", "erase", "tail", "ending", "values", "retain", "guard", "unhook", "stray", "expire", "remove"},
	protocol.Survey:  {"survey"},
	protocol.Values:  {"values"},
	protocol.Fetch:   {"values", "fetch"},
}

// A program is PowerShell text in two parts, which run as one.
type program struct{ shared, own string }

// programFor leaves out the files that the call does not need: each has to be
// sent, scanned for viruses and parsed.
func programFor(call *protocol.Call, standalone bool) program {
	p := program{
		shared: source(sharedFiles...),
		own:    source("main", "report", "outputs") + source(verbFiles[call.Verb]...),
	}
	if call.Verb == protocol.Launch {
		p.shared += source(launchFiles...)
		if call.Job.IfRunning == "replace" {
			p.own += source("unhook", "stray", "stop")
		}
		if call.Job.IfRunning == "replace" || call.Job.Repeat.Reboots > 0 {
			p.own += source("guard")
		}
		if call.Job.Repeat.Reboots > 0 {
			p.own += source("rebootable")
		}
		if call.Job.ReadyKind != "" {
			p.own += source("ready")
		}
	}
	// The call comes last, so that a program which is cut short does nothing.
	if standalone {
		p.own += source("standalone") + "Invoke-Standalone\n"
	} else {
		p.own += source("reply") + "Invoke-Call { Invoke-" + string(call.Verb) + " }\n"
	}
	return p
}

func supervisorProgram(job *protocol.Job) string {
	text := source("heartbeat", "flush", "retain", "conclude", "hive", "start", "supervise")
	if job.IdleLimit > 0 || job.Repeat.Given() {
		text += source("tail")
	}
	if job.IdleLimit > 0 {
		text += source("idle")
	}
	if job.Repeat.Given() {
		text += source("attempts")
	}
	if job.Repeat.Reboots > 0 {
		text += source("guard", "unhook", "vault", "reboot")
	}
	if job.LogLimit > 0 {
		text += source("signal", "relay")
	}
	return text + "Read-Request\nInvoke-Supervisor $Request['path']\n"
}

// relayProgram follows the shared files, as a supervisor's does. Start-Relay sends its arguments.
func relayProgram(job *protocol.Job) string {
	if job.LogLimit == 0 {
		return ""
	}
	return source("tail", "signal", "rotate") + "$ErrorActionPreference = 'Stop'\nInvoke-Relay" + strings.Repeat(" ($Reader.ReadString())", 4) + "\n"
}

// hookProgram is what a boot hook's task runs.
func hookProgram(job *protocol.Job) string {
	if job.Repeat.Reboots == 0 {
		return ""
	}
	return source("boot")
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

// strip goes by lines alone. A test keeps here-strings and block comments to
// what it leaves unchanged.
func strip(text string) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			kept.WriteString(line + "\n")
		}
	}
	return kept.String()
}

// Without -InputFormat None, PowerShell 5.1 may read standard input itself.
const shellOptions = "-NoProfile -NonInteractive -ExecutionPolicy Bypass -InputFormat None"

// keyArgument is a list of one argument, KEY, as -EncodedArguments takes it.
const keyArgument = `<Objs Version="1.1.0.1" xmlns="http://schemas.microsoft.com/powershell/2004/04">` +
	`<Obj RefId="0"><TN RefId="0"><T>System.Collections.ArrayList</T></TN><LST><S>KEY</S></LST></Obj></Objs>`

// receive returns the command line that runs receive.ps1 with these parameters.
// It holds nothing that cmd.exe, PowerShell or bash would read as special.
// The key is not in the script, since PowerShell logs a script's text.
func receive(mark, path, prefix, key string) string {
	// Each character takes nearly three of a command line's 8,191.
	script := "&{" + strings.ReplaceAll(source("receive"), " = ", "=") + "} " + literal(mark) + " " + literal(path) + " " + literal(prefix)
	line := "powershell.exe " + shellOptions + " -EncodedCommand "
	if key == "" {
		return line + encode(script)
	}
	return line + encode(script+" $args[0]") + " -EncodedArguments " + encode(strings.Replace(keyArgument, "KEY", key, 1))
}

func encode(text string) string {
	var wide []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		wide = binary.LittleEndian.AppendUint16(wide, unit)
	}
	return base64.StdEncoding.EncodeToString(wide)
}

// PowerShell also takes four typographic quotes for a single quote.
var quoteDoubler = strings.NewReplacer("'", "''", "\u2018", "\u2018\u2018", "\u2019", "\u2019\u2019", "\u201a", "\u201a\u201a", "\u201b", "\u201b\u201b")

func literal(text string) string { return "'" + quoteDoubler.Replace(text) + "'" }
