package launcher

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/castoff-cli/castoff/internal/protocol"
)

// MaxPayloadBytes is the most that a request's script and files may hold together.
const MaxPayloadBytes = 64 << 20

const (
	maxWordBytes = 100 << 10
	maxNameLen   = 64
	maxSlots     = 100_000
	minHeartbeat = 50 * time.Millisecond
	maxDuration  = 10 * 365 * 24 * time.Hour
)

var (
	namePattern     = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)
	runPattern      = regexp.MustCompile(`^[0-9a-f]{16}$`)
	variablePattern = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

	unixMethods    = []Method{Setsid, Nohup, Systemd}
	windowsMethods = []Method{StartProcess, Breakaway, Task, WMI}
)

// check refuses a request that no host could take. It also settles the name.
func (r *Request) check() error {
	for _, check := range []func() error{r.checkPayload, r.settleName, r.checkWords, r.checkTimes, r.checkReady, r.checkPolicy} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

func (r *Request) checkPayload() error {
	payloads := 0
	for _, given := range []bool{r.Script != nil, r.Line != "", r.Program != ""} {
		if given {
			payloads++
		}
	}
	switch {
	case payloads != 1:
		return errors.New("give exactly one of a script, a line and a program")
	case r.Script != nil && len(r.Script) == 0:
		return errors.New("the script is empty")
	case len(r.Script) > MaxPayloadBytes:
		return errTooLarge
	case len(r.Interpreter) > 0 && r.Interpreter[0] == "":
		return errors.New("the interpreter has no name")
	}
	return nil
}

func (r *Request) settleName() error {
	if r.Name != "" {
		return checkName("job name", r.Name)
	}
	const hint = "name the job with --name"
	base := baseName(cmp.Or(r.Program, r.ScriptName))
	if r.Line != "" || base == "" || base == "-" {
		return &failure{text: "the job has no name", hint: hint}
	}
	r.Name = cmp.Or(strings.TrimSuffix(base, path.Ext(base)), base)
	if err := checkName("job name", r.Name); err != nil {
		return &failure{text: err.Error(), hint: hint}
	}
	return nil
}

func checkName(what, name string) error {
	switch {
	case len(name) > maxNameLen:
		return fmt.Errorf("the %s is longer than the limit of %d characters", what, maxNameLen)
	case !namePattern.MatchString(name):
		return fmt.Errorf("the %s %q must be made of A-Za-z0-9._- and start with a letter or digit", what, name)
	}
	return nil
}

func checkDir(dir string) error {
	if strings.ContainsFunc(dir, func(r rune) bool { return r < ' ' }) {
		return fmt.Errorf("the job directory %q holds a control character", dir)
	}
	return nil
}

func (r *Request) checkWords() error {
	total := 0
	for _, word := range slices.Concat(r.Args, r.Env, r.Interpreter) {
		total += len(word) + 1
	}
	if total+len(r.Line)+len(r.Program) > maxWordBytes {
		return &failure{
			text: fmt.Sprintf("the arguments and environment are past the limit of %d KiB", maxWordBytes>>10),
			hint: "send large data with --file",
		}
	}
	for _, word := range slices.Concat(r.Args, r.Env, r.Interpreter, []string{r.Line, r.Program, r.Cwd, r.Ready, r.ScriptName}) {
		if strings.Contains(word, "\x00") {
			return errors.New("an argument, variable or path holds a NUL, which no program can receive")
		}
	}
	return nil
}

func (r *Request) checkTimes() error {
	switch {
	case r.Heartbeat < minHeartbeat:
		return fmt.Errorf("--heartbeat must be at least %v", minHeartbeat)
	case r.TimeLimit < 0:
		return errors.New("--time-limit must not be negative")
	case r.StartTimeout < 0:
		return errors.New("--start-timeout must not be negative")
	case max(r.Heartbeat, r.TimeLimit, r.StartTimeout, r.Settle) > maxDuration:
		return errors.New("a duration is past the limit of ten years")
	}
	return nil
}

func (r *Request) checkReady() error {
	kind, value, _ := strings.Cut(r.Ready, ":")
	switch {
	case r.Ready == "":
	case value == "" || !slices.Contains([]string{"file", "log", "port", "cmd"}, kind):
		return fmt.Errorf("--ready %q is none of file:PATH, log:TEXT, port:N and cmd:LINE", r.Ready)
	case kind == "log" && strings.ContainsAny(value, "\r\n"):
		return errors.New("--ready log:TEXT looks within one line, so TEXT cannot hold a line break")
	case kind == "port":
		port, err := strconv.ParseUint(value, 10, 16)
		if err != nil || port == 0 {
			return fmt.Errorf("--ready %q needs a port from 1 to 65535", r.Ready)
		}
		// A shell would read a leading zero as octal.
		r.Ready = "port:" + strconv.FormatUint(port, 10)
	}
	return nil
}

func (r *Request) checkPolicy() error {
	switch {
	case !slices.Contains([]Policy{Keep, Fail, Queue, Replace}, r.IfRunning):
		return fmt.Errorf("--if-running %q is none of keep, fail, queue and replace", r.IfRunning)
	case r.Detach != "auto" && !slices.Contains(unixMethods, r.Detach) && !slices.Contains(windowsMethods, r.Detach):
		return fmt.Errorf("--detach %q is none of auto, %v for Unix and %v for Windows", r.Detach, unixMethods, windowsMethods)
	case r.Group == "" && r.Slots != 0:
		return errors.New("--slots needs --group")
	case r.Group == "":
		return nil
	case r.Slots < 1 || r.Slots > maxSlots:
		return fmt.Errorf("--slots must be from 1 to %d", maxSlots)
	}
	return checkName("group name", r.Group)
}

// parseEnv returns the variables in order of name. Its errors quote nothing,
// since a mistyped entry may be all secret.
func parseEnv(entries []string) ([]protocol.Variable, error) {
	byName := map[string]protocol.Variable{}
	for i, entry := range entries {
		name, value, given := strings.Cut(entry, "=")
		if !variablePattern.MatchString(name) {
			return nil, fmt.Errorf("environment variable number %d has a bad name: use letters, digits and _, and no digit first", i+1)
		}
		if slices.Contains([]string{"CASTOFF_MARK", "CASTOFF_NAME", "CASTOFF_RUN", "CASTOFF_FILES"}, name) {
			return nil, fmt.Errorf("castoff sets %s itself", name)
		}
		byName[name] = protocol.Variable{Name: name, Value: value, FromHost: !given}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b protocol.Variable) int { return cmp.Compare(a.Name, b.Name) }), nil
}
