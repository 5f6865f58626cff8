package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/castoff-cli/castoff/internal/fleet"
	"github.com/castoff-cli/castoff/internal/inventory"
	"github.com/castoff-cli/castoff/launcher"
)

// Bounds on what a fleet, or one hostile host, can repeat. -v lifts them.
const maxSameMessage, maxHostWarnings = 3, 20

// A reporter shows one verb's results, as they arrive and at the end.
type reporter struct {
	*app
	verb, job              string
	hosts                  []inventory.Host
	typedHosts, typedLogin []string
	// readerLeft reports whether standard output is a pipe that was closed.
	readerLeft func() bool
	// folded says that results wait for one summary on a terminal.
	folded bool
	began  time.Time

	mu       sync.Mutex
	results  []fleet.Result
	counts   map[string]int
	watched  map[int]sighting
	repeats  map[string]int
	hinted   map[string]bool
	warnings map[int]int
}

// A sighting is the latest news of a run that is being waited for.
type sighting struct {
	launcher.Run
	at time.Time
}

// waited is how long a queued run has waited by now.
func (s sighting) waited() time.Duration { return s.Waited + time.Since(s.at) }

func (a *app) newReporter(cmd *cobra.Command, job string, hosts []inventory.Host) *reporter {
	return &reporter{
		app: a, verb: cmd.Name(), job: job, hosts: hosts, began: time.Now(),
		typedHosts: typed(changedFlags(cmd, groupHosts)),
		typedLogin: typed(changedFlags(cmd, groupLogin, groupTrust, groupOnHost)),
		readerLeft: func() bool {
			lost, ok := errors.AsType[*outputError](context.Cause(cmd.Context()))
			return ok && lost.closedPipe()
		},
		folded: len(hosts) > 1 && !a.json && a.screen.out.terminal && a.screen.err.terminal,
		counts: map[string]int{}, watched: map[int]sighting{}, repeats: map[string]int{},
		hinted: map[string]bool{}, warnings: map[int]int{},
	}
}

func (r *reporter) alone() bool { return len(r.hosts) == 1 }

// streaming reports whether standard output belongs to logs.
func (r *reporter) streaming() bool { return r.follow || r.verb == "logs" }

// hushed reports whether a closed pipe ended a verb that changes nothing, as
// in castoff logs | head. There is then nothing to explain.
func (r *reporter) hushed() bool {
	return r.readerLeft() && !slices.Contains([]string{"run", "stop", "rm"}, r.verb)
}

func (r *reporter) prefix(index int) string { return "castoff: " + escape(r.hosts[index].Name) + ": " }

func (r *reporter) onWarning(index int, text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.warnings[index]++; r.quiet || !r.verbose && r.warnings[index] > maxHostWarnings {
		return
	}
	if !r.alone() && !r.verbose {
		if r.repeats[text]++; r.repeats[text] > maxSameMessage {
			return
		}
	}
	r.screen.say(prefixLines(r.prefix(index)+"warning: ", text))
}

// onRun tells of a run's way through its queue, and that a wait has begun.
func (r *reporter) onRun(index int, run launcher.Run) {
	r.mu.Lock()
	defer r.mu.Unlock()
	before, seen := r.watched[index]
	run.LogTail = nil
	r.watched[index] = sighting{run, time.Now()}
	queued, wasQueued := run.State == launcher.Queued, before.State == launcher.Queued
	var news string
	switch {
	case r.quiet || r.folded || run.State.Ended():
	case queued && (!wasQueued || before.Ahead != run.Ahead):
		news = fmt.Sprintf("%s (run %s)", queueNews(r.watched[index]), run.ID)
	case !queued && wasQueued:
		news = describe("started after waiting "+brief(before.waited()), launcher.Run{Name: run.Name, ID: run.ID, PID: run.PID, Method: run.Method})
	case !queued && !seen && r.verb == "run":
		news = describe(spaced(run.State), run)
		if r.request.Ready != "" {
			news += "; waiting for " + r.request.Ready
		}
	}
	if news != "" {
		r.screen.say(r.prefix(index) + escape(news) + "\n")
	}
}

func queueNews(s sighting) string {
	return fmt.Sprintf("%s queued at position %d: %s ahead, waited %s", s.Name, s.Position, plural(s.Ahead, "run"), brief(s.waited()))
}

func (r *reporter) onResults(results []fleet.Result) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var out []byte
	var messages strings.Builder
	for _, result := range results {
		delete(r.watched, result.Index)
		r.counts[r.label(result)]++
		r.results = append(r.results, result)
		switch {
		case r.json:
			out = r.appendObjects(out, result)
		case r.folded || r.verb == "status" || r.verb == "logs":
		case r.quiet && !result.Failed():
		case r.alone() && result.Failed() && (r.follow || result.Err != nil && result.Outcome == ""): // The complaint says it all.
		case r.follow:
			messages.WriteString(r.resultLines(result, "castoff: ", r.screen.err))
		default:
			out = append(out, r.resultLines(result, "", r.screen.out)...)
		}
		if run := lastRun(result); r.verb == "logs" && !r.follow && !r.quiet && result.Err == nil && run.PID == 0 && run.State != launcher.Failed {
			messages.WriteString(r.prefix(result.Index) + escape("run "+run.ID+" has no log: it is "+spaced(run.State)+", and has not run; --run picks another") + "\n")
		}
		if !r.folded && !r.hushed() && (r.alone() || !result.Untried) {
			messages.WriteString(r.complaint(result))
		}
	}
	r.screen.print(string(out))
	r.screen.say(messages.String())
}

func (r *reporter) resultLines(result fleet.Result, prefix string, to *stream) (text string) {
	for _, line := range r.lines(result) {
		text += prefix + escape(r.hosts[result.Index].Name) + ": " + to.paint(r.tone(result), escape(line)) + "\n"
	}
	return text
}

// complaint is a host's trouble, the last lines of its log, and a hint.
func (r *reporter) complaint(result fleet.Result) string {
	trouble, run := r.trouble(result), lastRun(result)
	switch {
	case trouble == "":
		return ""
	case result.Outcome == launcher.OutcomeUnknown && run.ID != "":
		trouble += " (run " + run.ID + ")"
	case cutShort(result) && !r.alone() && result.CancelErr == nil:
		return "" // The summary speaks for all of them.
	}
	text := prefixLines(r.prefix(result.Index), trouble) + r.logTail(result, r.prefix(result.Index))
	hint := r.hint(result)
	if r.hinted[hint] {
		return text
	}
	r.hinted[hint] = true
	return text + hintLine(hint)
}

func (r *reporter) logTail(result fleet.Result, prefix string) (text string) {
	if r.follow && result.Err == nil {
		return "" // The whole log has been shown.
	}
	for _, line := range lastRun(result).LogTail {
		text += prefixLines(prefix+"| ", line)
	}
	return text
}

// finish prints what had to wait for the last host, and returns the exit code.
func (r *reporter) finish() (code int) {
	slices.SortFunc(r.results, func(a, b fleet.Result) int { return a.Index - b.Index })
	for _, result := range r.results {
		code = max(code, exitCode(result, r.alone()))
	}
	if r.verb == "status" && !r.json {
		r.screen.print(r.statusTable())
		if !r.quiet && r.counts["no jobs"] == len(r.hosts) {
			r.screen.say("castoff: no jobs\n")
		}
	}
	if r.alone() || r.hushed() {
		return code
	}
	if r.folded {
		r.printFolded()
	}
	var b strings.Builder
	for _, text := range slices.Sorted(maps.Keys(r.repeats)) {
		if n := r.repeats[text]; n > maxSameMessage {
			b.WriteString(prefixLines(fmt.Sprintf("castoff: %d more times: warning: ", n-maxSameMessage), text))
		}
	}
	r.screen.say(b.String() + r.summary(code))
	return code
}

// summary counts the hosts and says how to go on.
func (r *reporter) summary(code int) string {
	var why, text string
	var undone, live bool
	for _, result := range r.results {
		if cutShort(result) || result.Untried && why == "" {
			why = strings.TrimPrefix(result.Err.Error(), "not tried: ") + "; "
		}
		undone = undone || result.Cancelled || result.Outcome == launcher.OutcomeNotStarted || result.Outcome == launcher.OutcomeUnknown
		state := lastRun(result).State
		live = live || cutShort(result) && state != "" && !state.Ended()
	}
	if code != 0 || !r.quiet && !r.folded && r.verb != "status" && !r.streaming() {
		text = "castoff: " + why + plural(len(r.hosts), "host") + ": " + tally(r.counts) + "\n"
	}
	if undone {
		text += hintLine("to finish the rest with no second copy, run the same command with --once")
	}
	switch {
	case live && r.follow:
		text += hintLine("to go on following: " + r.suggest("logs", allHosts, launcher.Run{ID: r.runID}, "-f"))
	case live && (r.verb == "run" || r.verb == "wait"):
		text += hintLine("to go on waiting: " + r.suggest("wait", allHosts, launcher.Run{ID: r.runID}))
	}
	return text
}
