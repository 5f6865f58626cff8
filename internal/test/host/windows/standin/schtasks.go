//go:build windows

package main

import (
	"encoding/xml"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/castoff-cli/castoff/internal/test/host/windows/control"
)

const errNoTask = message("The system cannot find the file specified.")

// The results of a task that has no exit code yet.
const (
	taskRunning   = 0x41301
	taskHasNotRun = 0x41303
)

// logonFailed is the result of a task whose account could not log on.
const logonFailed = 0x8007052E

// switches lists what each verb takes. A switch that ends in = has a value.
var switches = map[string][]string{
	"/create": {"/tn=", "/xml=", "/ru=", "/np", "/f"},
	"/run":    {"/tn=", "/i"},
	"/query":  {"/tn=", "/v", "/fo=", "/nh"},
	"/delete": {"/tn=", "/f"},
}

func schtasks(args []string) error {
	if len(args) == 0 || switches[strings.ToLower(args[0])] == nil {
		return fmt.Errorf("the schtasks stand-in does not model %q", args)
	}
	c := call{Verb: strings.ToLower(args[0]), Switches: map[string]string{}}
	for i := 1; i < len(args); i++ {
		switch name := strings.ToLower(args[i]); {
		case slices.Contains(switches[c.Verb], name):
			c.Switches[name] = name
		case slices.Contains(switches[c.Verb], name+"=") && i+1 < len(args):
			i++
			c.Switches[name] = args[i]
		default:
			return fmt.Errorf("the schtasks stand-in does not model %s %s", c.Verb, args[i])
		}
	}
	if c.Switches["/tn"] == "" {
		return message("Invalid syntax. Mandatory option 'tn' is missing.")
	}
	if c.Verb == "/delete" && c.Switches["/f"] == "" {
		return message("Without /F, schtasks would wait for an answer.")
	}
	if c.Verb == "/create" {
		text, err := os.ReadFile(c.Switches["/xml"])
		if err != nil {
			return err
		}
		if text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text); err != nil {
			return err
		}
		c.XML = string(text)
	}
	return c.send()
}

type definition struct {
	XMLName   xml.Name `xml:"http://schemas.microsoft.com/windows/2004/02/mit/task Task"`
	User      string   `xml:"Principals>Principal>UserId"`
	AtBoot    bool     `xml:"Triggers>BootTrigger>Enabled"`
	Repeat    string   `xml:"Triggers>BootTrigger>Repetition>Interval"`
	Command   string   `xml:"Actions>Exec>Command"`
	Arguments string   `xml:"Actions>Exec>Arguments"`
	Folder    string   `xml:"Actions>Exec>WorkingDirectory"`
}

// The service receives the text as UTF-16, and refuses one that claims otherwise.
var claimsUTF8 = regexp.MustCompile(`(?i)^<\?xml[^>]*utf-8`)

func parseTask(text string) (d definition, err error) {
	if claimsUTF8.MatchString(text) {
		return d, message("The task XML is malformed. (1,40)::ERROR: unable to switch the encoding")
	}
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	if err := decoder.Decode(&d); err != nil {
		return d, message("The task XML is malformed. " + err.Error())
	}
	if d.Command == "" {
		return d, message("The task XML is missing a required element or attribute.")
	}
	return d, nil
}

func taskFile(name string) string { return system32 + `\Tasks\` + strings.TrimPrefix(name, `\`) }

// task requires l.mu.
func (l *login) task(name string) *control.Task {
	for i, t := range l.tasks {
		if !t.Deleted && strings.EqualFold(strings.TrimPrefix(t.Name, `\`), strings.TrimPrefix(name, `\`)) {
			return &l.tasks[i]
		}
	}
	return nil
}

func (l *login) schedule(c call) (string, error) {
	name := c.Switches["/tn"]
	if c.Verb == "/create" {
		return fmt.Sprintf(`SUCCESS: The scheduled task "%s" has successfully been created.`, name), l.createTask(c)
	}
	l.mu.Lock()
	var found control.Task
	if t := l.task(name); t != nil {
		if c.Verb == "/run" {
			t.Runs++
		}
		found = *t
	}
	l.mu.Unlock()
	switch {
	case found.Name == "":
		return "", errNoTask
	case c.Verb == "/run":
		return fmt.Sprintf(`SUCCESS: Attempted to run the scheduled task "%s".`, name), l.runTask(found, func(f control.Faults) control.Fault { return f.TaskRun })
	case c.Verb == "/delete":
		return fmt.Sprintf(`SUCCESS: The scheduled task "%s" was successfully deleted.`, name),
			l.under(func(f control.Faults) control.Fault { return f.TaskDelete }, func() error {
				if t := l.task(name); t != nil {
					t.Deleted = true
					_ = os.Remove(taskFile(name))
				}
				return nil
			})
	}
	if c.Switches["/v"] != "" && strings.EqualFold(c.Switches["/fo"], "csv") && c.Switches["/nh"] != "" {
		return fmt.Sprintf(`"HOST","\%s","N/A","Ready","Interactive/Background","11/30/1999 12:00:00 AM","%d","N/A","%s"`,
			name, int32(found.Result), strings.Repeat("x", 5000)), nil //nolint:gosec // schtasks prints the result with a sign.
	}
	return name + "  N/A  Ready", nil
}

func (l *login) createTask(c call) error {
	if _, err := parseTask(c.XML); err != nil {
		return err
	}
	return l.under(func(f control.Faults) control.Fault { return f.TaskCreate }, func() error {
		if old := l.task(c.Switches["/tn"]); old != nil {
			if c.Switches["/f"] == "" {
				return message("Cannot create a file when that file already exists.")
			}
			old.Deleted = true
		}
		l.tasks = append(l.tasks, control.Task{Name: c.Switches["/tn"], XML: c.XML, RunAs: c.Switches["/ru"], Result: taskHasNotRun})
		// The service keeps each task in a file.
		_ = os.Mkdir(taskFile(""), 0o700)
		return os.WriteFile(taskFile(c.Switches["/tn"]), []byte(c.XML), 0o600)
	})
}

var (
	systemAccount = regexp.MustCompile(`(?i)^(S-1-5-18|(NT AUTHORITY\\)?SYSTEM)$`)
	variable      = regexp.MustCompile(`%[^%]+%`)
)

func (l *login) runTask(t control.Task, fault func(control.Faults) control.Fault) error {
	d, err := parseTask(t.XML)
	if err != nil {
		return err
	}
	env := l.environment(l.profile, control.User)
	// Wine has one account, so SYSTEM shows only in the environment.
	if systemAccount.MatchString(d.User) || systemAccount.MatchString(t.RunAs) {
		const profile = system32 + `\config\systemprofile`
		if err := os.MkdirAll(tempFolder(profile), 0o700); err != nil {
			return err
		}
		env = l.environment(profile, "SYSTEM")
	}
	expand := func(text string) string {
		return variable.ReplaceAllStringFunc(text, func(reference string) string {
			if value, ok := lookup(env, strings.Trim(reference, "%")); ok {
				return value
			}
			return reference
		})
	}
	p := launch{line: `"` + strings.Trim(expand(d.Command), `"`) + `" ` + expand(d.Arguments), dir: expand(d.Folder), env: env}
	return l.under(fault, func() error {
		note := func(result uint32) {
			if t := l.task(t.Name); t != nil {
				t.Result = result
			}
		}
		if l.faults.Logons > 0 {
			l.faults.Logons--
			note(logonFailed)
			return nil
		}
		note(taskRunning)
		p.ended = func(code uint32) {
			l.mu.Lock()
			defer l.mu.Unlock()
			note(code)
		}
		// schtasks /run succeeds even when the action cannot start.
		if _, err := p.startAsService(true); err != nil {
			note(0x80070002)
		}
		return nil
	})
}
