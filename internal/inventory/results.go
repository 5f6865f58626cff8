package inventory

import (
	"errors"
	"fmt"
	"strings"

	"github.com/castoff-cli/castoff/internal/fault"
)

// Whether an outcome or a state calls for another try.
var (
	redoOutcome = map[string]bool{
		"": false, "started": false, "queued": false, "kept": false, "skipped": false,
		"refused": true, "not_started": true, "unknown": true,
	}
	redoState = map[string]bool{
		"": false, "queued": false, "running": false, "stalled": false, "succeeded": false,
		"failed": true, "stopped": true, "timed_out": true, "lost": true,
	}
)

// file returns the hosts of the limit @path: castoff's --json output, or a
// pattern a line, as in Ansible's retry files.
func (l *limiter) file(path string) ([]*entry, error) {
	if path == "" {
		return nil, errors.New("--limit: @ needs a file after it")
	}
	file, text, err := l.in.text(expandHome(path))
	if err != nil {
		return nil, fmt.Errorf("--limit: %w", err)
	}
	if isKey(text) {
		return nil, place{file: file}.errorf("this is a key, not a list of hosts")
	}
	if startsJSON(text) {
		return l.results(file, text)
	}
	var hosts []*entry
	empty := true
	for n, line := range lines(text) {
		at := place{file, n}
		if len(l.byName[line]) == 0 && (strings.ContainsAny(line, " \t{") || strings.ContainsAny(line[:1], "!&@")) {
			return nil, fault.WithHint(at.errorf("expected one host or group"), "--limit @FILE takes the output of castoff --json, or a name a line")
		}
		found, matched, err := l.pattern(line)
		if err != nil {
			return nil, at.wrap(err)
		}
		if !matched {
			l.unmatched = append(l.unmatched, line)
		}
		hosts, empty = append(hosts, found...), false
	}
	if empty {
		// Not ErrNothingToRetry: a command that died, or the shell's ">", leaves the same.
		return nil, place{file: file}.errorf("the file is empty, so it does not say which hosts need another try")
	}
	return hosts, nil
}

// results lets a later record of a job replace an earlier one, so that the
// output of one try can be appended to that of the last.
func (l *limiter) results(file, text string) ([]*entry, error) {
	type job struct{ host, name string }
	var jobs []job
	redo := map[job]bool{}
	err := readJSON(file, text, func(n node) error {
		records := []node{n}
		if n.kind == list {
			records = n.items
		}
		for _, record := range records {
			field := func(key string) string {
				value, _ := record.get(key)
				return value.text
			}
			byOutcome, knownOutcome := redoOutcome[field("outcome")]
			byState, knownState := redoState[field("state")]
			j := job{field("host"), field("name")}
			switch {
			case j.host == "":
				return record.at(file).errorf("this is not the output of castoff --json: it has no host")
			case !knownOutcome || !knownState:
				return record.at(file).errorf("this version of castoff does not know that outcome or state")
			case record.has("address") && field("outcome")+field("state")+field("error") == "":
				return fault.WithHint(record.at(file).errorf("this lists hosts, not results"), "give it to -i")
			}
			// An error that named no job is settled by any later answer.
			delete(redo, job{host: j.host})
			redo[j], jobs = byOutcome || byState || field("error") != "", append(jobs, j)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(jobs) == 0 {
		return nil, place{file: file}.errorf("the file holds no results")
	}
	var hosts []*entry
	seen, mentioned := map[string]bool{}, map[string]bool{}
	for _, j := range jobs {
		mentioned[j.host] = true
		if !redo[j] || seen[j.host] {
			continue
		}
		if seen[j.host] = true; len(l.byName[j.host]) == 0 {
			l.unmatched = append(l.unmatched, j.host)
		}
		hosts = append(hosts, l.byName[j.host]...)
	}
	// A client that was killed leaves whole lines, but not all of them.
	var absent []string
	for _, e := range l.hosts {
		if !mentioned[e.name] {
			absent = append(absent, e.name)
		}
	}
	if absent != nil {
		l.warn("--limit: " + file + " has no result for " + some(absent) + ", which it therefore leaves out")
	}
	if len(seen) == 0 {
		l.nothingToRedo = place{file: file}.wrap(ErrNothingToRetry)
	}
	return hosts, nil
}
