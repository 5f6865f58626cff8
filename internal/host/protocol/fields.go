package protocol

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Field is one named value of a request. Both host programs get the same
// fields: sh as $req_NAME, and PowerShell as $Request['NAME'].
//
// A flag is "1", and a duration is in hundredths of a second, like the hosts'
// clock. A field with neither Value nor List is not sent, and reads as empty.
type Field struct {
	Name, Value string
	List        []string
}

// Empty reports whether there is nothing to send.
func (f Field) Empty() bool { return f.Value == "" && len(f.List) == 0 }

// Fields returns what the call's verb needs to know. A supervisor gets them
// too, so they hold neither file contents nor sudo's password.
func (c *Call) Fields() []Field {
	fields := []Field{
		text("dir", c.Dir), text("name", c.Name), text("run", c.Run),
		Flag("sudo", c.Sudo), duration("grace", c.Grace),
		Flag("outputs", c.Name != "" && slices.Contains([]Verb{Launch, Inspect, Wait, Logs, Values}, c.Verb)),
	}
	switch c.Verb {
	case Logs:
		tail := ""
		if c.Tail >= 0 {
			tail = strconv.Itoa(c.Tail)
		}
		return append(fields, number("offset", c.Offset), text("tail", tail), Flag("follow", c.Follow))
	case Inspect:
		return append(fields, Flag("all", c.All), Flag("ages", c.Ages), number("tail", int64(c.Tail)), text("tail_of", strings.Join(c.TailOf, " ")))
	case Remove:
		// In seconds, since a year in hundredths is more than mksh can count.
		age := text("older_than", "")
		if c.OlderThan > 0 {
			age = number("older_than", int64(min((c.OlderThan-1)/time.Second+1, math.MaxInt32)))
		}
		return append(fields, age)
	case Launch:
		fields = append(fields, text("command", encodeNote(c.Job.Command)), text("started_by", encodeNote(c.StartedBy)))
		retry := unlessZero(duration("retry", c.Retry))
		return slices.Concat(fields, []Field{retry, text("host", c.Host)}, c.Job.fields(), c.Job.Repeat.fields(), c.identity())
	}
	return fields
}

func (j *Job) fields() []Field {
	script := ""
	if j.Script != nil {
		script = j.Script.Path
	}
	env := make([]string, len(j.Env))
	for i, v := range j.Env {
		if env[i] = v.Name; !v.FromHost {
			env[i] += "=" + v.Value
		}
	}
	return []Field{
		text("script", script), text("line", j.Line), text("program", j.Program),
		list("args", j.Args), list("interpreter", j.Interpreter), list("env", env),
		text("cwd", j.Cwd), Flag("login", j.Login), Flag("system", j.System),
		text("detach", j.Detach), Flag("in_place", j.InPlace),
		duration("heartbeat", j.Heartbeat), duration("settle", j.Settle),
		duration("start_timeout", j.StartTimeout), duration("time_limit", j.TimeLimit),
		unlessZero(duration("idle_limit", j.IdleLimit)), unlessZero(number("log_limit", j.LogLimit)),
		text("ready", j.ReadyKind), text("ready_value", j.ReadyValue),
		text("if_running", j.IfRunning), Flag("once", j.Once),
		text("group", j.Group), number("slots", int64(max(j.Slots, 1))),
	}
}

// identity says what makes two launches the same. A standalone launcher, which
// has no run id yet, works out the key on the host.
func (c *Call) identity() []Field {
	hash, key, firstDigest := c.Job.Hash, "", ""
	if c.Run != "" {
		// A job's first run gives it its salt, and then the host need not hash.
		hash, key = "", c.Job.Key()
		firstDigest = Digest(c.Run, key)
	}
	return []Field{text("hash", hash), text("key", key), text("first_digest", firstDigest)}
}

func text(name, value string) Field { return Field{Name: name, Value: value} }

func list(name string, items []string) Field { return Field{Name: name, List: items} }

func number(name string, n int64) Field { return text(name, strconv.FormatInt(n, 10)) }

// unlessZero leaves out a number that means none.
func unlessZero(f Field) Field {
	if f.Value == "0" {
		f.Value = ""
	}
	return f
}

// Flag returns a field that is on or off.
func Flag(name string, set bool) Field {
	if set {
		return text(name, "1")
	}
	return text(name, "")
}

// duration rounds up, so that a short limit does not become none.
func duration(name string, d time.Duration) Field {
	return number(name, int64((max(d, 0)+clockTick-1)/clockTick))
}
