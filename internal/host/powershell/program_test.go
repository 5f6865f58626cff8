package powershell

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/host/protocol"
)

// An assembly is a program as a host runs it.
type assembly struct {
	text string
	// fields are the names in its request.
	fields []string
	// unreached are the functions that it calls only for an option that it was not given.
	unreached []string
}

func assemble(call *protocol.Call, standalone bool) (a assembly) {
	p := programFor(call, standalone)
	a.text = p.shared + p.own
	fields, _ := requestFor(call)
	for _, f := range fields {
		a.fields = append(a.fields, f.Name)
	}
	return a
}

// assemblies returns every program that can be put together.
func assemblies() map[string]assembly {
	all := map[string]assembly{}
	for verb := range verbFiles {
		if verb != protocol.Launch {
			all[string(verb)] = assemble(&protocol.Call{Verb: verb}, false)
		}
	}
	for _, job := range []*protocol.Job{{}, {IfRunning: "replace"}, {ReadyKind: "log"}, {IfRunning: "replace", ReadyKind: "log", IdleLimit: 1, LogLimit: 1},
		{Repeat: protocol.Repeat{Retries: 1}}, {ReadyKind: "log", Repeat: protocol.Repeat{Reboots: 1}}, {IfRunning: "replace", IdleLimit: 1, Repeat: protocol.Repeat{Reboots: 1}},
	} {
		call := &protocol.Call{Verb: protocol.Launch, Job: job}
		options := fmt.Sprintf(" with --if-running %q --ready %q", job.IfRunning, job.ReadyKind)
		var unreached []string
		if job.Repeat.Given() {
			options += fmt.Sprint(job.Repeat)
		} else {
			unreached = []string{"Open-Outlet", "Invoke-Attempt"}
		}
		if job.Repeat.Reboots == 0 {
			unreached = append(unreached, "Get-Vault", "Initialize-Hook", "Send-Casualty",
				"Enter-Vault", "Save-Event", "Request-Reboot", "Resume-Run", "Save-Ending", "Remove-Vault", "Exit-Vault")
		}
		for name, standalone := range map[string]bool{"launch": false, "standalone": true} {
			a := assemble(call, standalone)
			a.unreached = slices.Clone(unreached)
			if job.IfRunning == "" {
				a.unreached = append(a.unreached, "Stop-Run", "Assert-Ended")
			}
			if job.ReadyKind == "" {
				a.unreached = append(a.unreached, "Initialize-Ready", "Assert-Unready", "Wait-Ready")
			}
			all[name+options] = a
		}
		supervisor := assembly{
			text:   programFor(call, false).shared + supervisorProgram(job),
			fields: append(assemble(call, false).fields, handedOver()...),
		}
		if job.LogLimit == 0 {
			supervisor.unreached = []string{"Test-Idle", "Start-Relay", "Wait-Relay"}
		} else {
			// It never waits as the others do.
			all["relay"] = assembly{programFor(call, false).shared + relayProgram(job), supervisor.fields, []string{"Send-Pulse", "Send-Line"}}
		}
		supervisor.unreached = append(supervisor.unreached, unreached...)
		all["supervisor"+options] = supervisor
	}
	return all
}

// handedOver returns the fields that New-Handover adds to a supervisor's request.
func handedOver() []string {
	_, table, _ := strings.Cut(source("handover"), "$fields = @{")
	table, _, _ = strings.Cut(table, "}")
	return captures(`(\w+) = `, table)
}

func captures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, strings.Join(match[1:], ""))
	}
	slices.Sort(found)
	return found
}

// A program holds only some of the files, and PowerShell finds a missing
// function only on reaching the call. Of two definitions it takes the last.
func TestProgramsAreComplete(t *testing.T) {
	cmdlets := []string{"Set-StrictMode", "New-CimInstance", "Invoke-CimMethod"}
	for name, a := range assemblies() {
		defined := captures(`(?m)^function ([\w-]+)`, a.text)
		for i := 1; i < len(defined); i++ {
			if defined[i] == defined[i-1] {
				t.Errorf("%s defines %s twice", name, defined[i])
			}
		}
		known := slices.Concat(defined, cmdlets, a.unreached)
		for _, used := range slices.Compact(captures(`\b([A-Z][a-z]+-[A-Z][a-z]\w*)`, a.text)) {
			if !slices.Contains(known, used) {
				t.Errorf("%s lacks %s", name, used)
			}
		}
		if regexp.MustCompile(`[^\n -~]`).MatchString(a.text) {
			t.Errorf("%s is not ASCII", name)
		}
	}
}

// A field that was not sent reads as empty, even in strict mode.
func TestProgramsReadTheFieldsThatAreSent(t *testing.T) {
	read := map[string]bool{}
	sent := map[string]bool{}
	for name, a := range assemblies() {
		for _, field := range a.fields {
			sent[field] = true
		}
		// Only Read-Request and Get-List take the name from a variable, and Write-Request copies all.
		text := strings.NewReplacer("$Request[$name] = $from.", "", "([string]$Request[$Name]).Split", "", "$Request.GetEnumerator()", "").Replace(a.text)
		for _, field := range slices.Compact(captures(`(?i)\$Request\['([^']*)'\]|Get-List ([^\s)]+)|(\$Request[.\[]\S*)`, text)) {
			if read[field] = true; !slices.Contains(a.fields, field) {
				t.Errorf("%s reads the field %s, which it is not sent", name, field)
			}
		}
	}
	onlyForUnix := []string{"sudo", "first_digest"}
	for field := range sent {
		if !read[field] && !slices.Contains(onlyForUnix, field) {
			t.Errorf("no program reads the field %s", field)
		}
	}
}

// damaged returns the here-strings and block comments that strip would change.
func damaged(text string) []string {
	return slices.DeleteFunc(captures(`(?s)(@"\s*?\n.*?\n"@|@'\s*?\n.*?\n'@|<#.*?#>)`, text), func(block string) bool {
		return strings.Contains(strip(text), block)
	})
}

func TestStripDamagesNoBlock(t *testing.T) {
	for _, planted := range []string{"$a = @'\n  indented\n'@\n", "$a = @\"\none\n\ntwo\n\"@\n", "$a = @'\n# text\n'@\n", "<#\nwords\n#>\n"} {
		if len(damaged(planted)) != 1 {
			t.Errorf("the check lets this through: %q", planted)
		}
	}
	files, _ := filepath.Glob("../../../scripts/powershell/*.ps1")
	if len(files) == 0 {
		t.Fatal("there are no scripts")
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range damaged(string(text)) {
			t.Errorf("%s: strip drops the indentation, empty lines or # lines of\n%s", filepath.Base(file), block)
		}
	}
}

// Wine has neither integrity levels nor .NET Framework, so these are checked in the text.
func TestWhatOnlyWindowsWouldShow(t *testing.T) {
	supervisor := assemblies()[`supervisor with --if-running "" --ready ""`].text
	if !regexp.MustCompile(`(?s)\['system'\].*'S:\(ML;;NW;;;HI\)'.*CreateJobObjectW\(\(New-Security \$Login \$label\)`).MatchString(supervisor) {
		t.Error("SYSTEM's job object needs a label that lets an administrator end it")
	}
	if !regexp.MustCompile(`(?s)\nLock-Hive .*Request-Line \$Path "supervisor `).MatchString(supervisor) {
		t.Error("the registry hive must be loaded before the claim lets the session end")
	}
	for name, a := range assemblies() {
		if found := regexp.MustCompile(`(?i)SetConsoleCP|InputEncoding|chcp`).FindString(a.text); found != "" {
			t.Errorf("%s has %s: a UTF-8 input page makes .NET Framework pipe a byte order mark", name, found)
		}
	}
}
