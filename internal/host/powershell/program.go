// Package powershell sends calls to the Windows host program, which it puts
// together from the files in scripts/powershell.
package powershell

import (
	"encoding/base64"
	"encoding/binary"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode/utf16"

	"github.com/castoff-cli/castoff/internal/host/protocol"
	"github.com/castoff-cli/castoff/scripts"
)

// verbFolders are what a call gets besides the core.
var verbFolders = map[protocol.Verb][]string{
	protocol.Launch:  {"launch"},
	protocol.Preview: {"launch", "verbs/preview"},
	protocol.Inspect: {"verbs/status"},
	protocol.Wait:    {"verbs/wait"},
	protocol.Logs:    {"verbs/wait", "verbs/logs"},
	protocol.Stop:    {"verbs/stop"},
	protocol.Cancel:  {"verbs/stop"},
	protocol.Remove:  {"verbs/output", "verbs/remove"},
	protocol.Survey:  {"verbs/check"},
	protocol.Values:  {"verbs/output"},
	protocol.Fetch:   {"verbs/output", "verbs/fetch"},
}

// featureFolders leaves out what the call does not need: all has to be sent,
// scanned for viruses and parsed.
func featureFolders(call *protocol.Call) (names []string) {
	switch call.Verb {
	case protocol.Stop, protocol.Cancel, protocol.Remove:
		return []string{"features/hook"}
	case protocol.Launch, protocol.Preview:
	default:
		return nil
	}
	has, replaces := call.Job.Has, call.Job.Setting("if_running") == "replace"
	for folder, needed := range map[string]bool{
		"spawn":            true,
		"features/queue":   true,
		"features/ready":   has("ready"),
		"features/limits":  has("time_limit") || has("idle_limit") || has("log_limit"),
		"features/retries": has("attempts"),
		"features/reboot":  has("reboots"),
		"features/hook":    has("reboots") || replaces,
		"verbs/stop":       replaces,
	} {
		if needed {
			names = append(names, folder)
		}
	}
	slices.Sort(names)
	return names
}

// A program is PowerShell text in two parts, which run as one. A launcher
// passes the shared part on to its supervisor.
type program struct{ shared, own string }

// callFiles are the part of the core that answers a client, which a supervisor does not have.
var callFiles = []string{"core/main", "core/reply"}

func programFor(call *protocol.Call, standalone bool) program {
	p := program{
		shared: folders("core") + folders(featureFolders(call)...),
		own:    source("core/main") + folders(verbFolders[call.Verb]...),
	}
	// The call comes last, so that a program which is cut short does nothing.
	switch {
	case standalone && call.Follow:
		p.own += folders("verbs/wait", "verbs/logs", "standalone", "standalone/follow") + "Invoke-Standalone { Complete-Request; Invoke-Launch; Write-LiveLog }\n"
	case standalone:
		p.own += folders("standalone") + "Invoke-Standalone { Complete-Request; Invoke-Launch }\n"
	default:
		p.own += source("core/reply") + "Invoke-Call { Invoke-" + string(call.Verb) + " }\n"
	}
	return p
}

// supervisorProgram follows the shared part.
func supervisorProgram() string {
	return folders("supervise") + "Read-Request\nInvoke-Supervisor $Request['path']\n"
}

// folders joins the files of each folder in the order of their names.
func folders(names ...string) string {
	var all strings.Builder
	for _, name := range names {
		for _, file := range scripts.List("powershell/" + name) {
			if file = name + "/" + strings.TrimSuffix(path.Base(file), ".ps1"); !slices.Contains(callFiles, file) {
				all.WriteString(source(file))
			}
		}
	}
	return all.String()
}

var stripped sync.Map // from a file's name to its text

// source returns a file of the host program, without comment lines and indentation.
func source(name string) string {
	text, ok := stripped.Load(name)
	if !ok {
		text, _ = stripped.LoadOrStore(name, strip(scripts.Source("powershell/"+name+".ps1")))
	}
	return text.(string)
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
	script := "&{" + strings.ReplaceAll(source("bootstrap/receive"), " = ", "=") + "} " + literal(mark) + " " + literal(path) + " " + literal(prefix)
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
