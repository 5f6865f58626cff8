package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/castoff-cli/castoff/internal/cli/screen"
	"github.com/castoff-cli/castoff/launcher"
)

const (
	redrawEvery, printEvery = 250 * time.Millisecond, 10 * time.Second
	// remindEvery keeps a CI system from taking a long wait for a hang.
	remindEvery = 5 * time.Minute
	// The progress line names up to maxNamed hosts: the last, or those with a longSilence.
	maxNamed, longSilence = 3, 10 * time.Second
)

// ShowProgress keeps a progress line, or a watch's board, up to date on a terminal.
// Elsewhere it prints a line when the counts have changed. It returns a function that ends this.
func (r *Reporter) ShowProgress() (stop func()) {
	every, draw := redrawEvery, r.drawProgress
	switch {
	case r.hasBoard():
		draw = func() { r.screen.Board(r.board()) }
	case r.Quiet || r.Watches:
		return func() {}
	case !r.screen.Live:
		every, draw = printEvery, r.progressPrinter()
	}
	done := make(chan struct{})
	go func() {
		for tick := time.Tick(every); ; {
			select {
			case <-done:
				return
			case <-tick:
				r.mu.Lock()
				draw()
				r.mu.Unlock()
			}
		}
	}()
	return func() { done <- struct{}{}; r.screen.Progress("") }
}

func (r *Reporter) drawProgress() {
	// A line that wraps could not be redrawn.
	width, _ := r.screen.Err.Size()
	if !r.alone() {
		r.screen.Progress(r.fleetProgress(width - 1))
	} else if time.Since(r.began) > time.Second {
		r.screen.Progress(clip(r.hostProgress(), width-1))
	}
}

func (r *Reporter) progressPrinter() func() {
	var counts string
	var printed time.Time
	return func() {
		if counts == r.progressCounts() && time.Since(printed) < remindEvery {
			return
		}
		counts, printed = r.progressCounts(), time.Now()
		if !r.alone() {
			r.screen.Say("castoff: " + r.countsInFull() + nameSome(r.stragglers(), maxNamed, maxPadding) + "\n")
		} else if text := r.hostProgress(); text != "" {
			r.screen.Say("castoff: " + text + "\n")
		}
	}
}

func (r *Reporter) progressCounts() string {
	counts := maps.Clone(r.counts)
	for _, s := range r.watched {
		counts[activity(s.Run)]++
	}
	return tally(counts)
}

func (r *Reporter) countsInFull() string {
	text := fmt.Sprintf("%d/%d hosts done after %s: %s", len(r.results), len(r.Hosts), brief(time.Since(r.began)), r.progressCounts())
	return strings.TrimSuffix(text, ": ")
}

// fleetProgress fits width by giving up the bar, then the counts, and only then hosts.
func (r *Reporter) fleetProgress(width int) string {
	full, short := r.countsInFull(), fmt.Sprintf("%d/%d done", len(r.results), len(r.Hosts))
	if r.failures > 0 {
		short += fmt.Sprintf(", %d failed", r.failures)
	}
	stragglers, line := r.stragglers(), ""
	for n := maxNamed; n > 0; n-- {
		for _, head := range []string{bar(len(r.results), len(r.Hosts), min(24, width/4)) + " " + full, full, short} {
			if line = head + nameSome(stragglers, n, width/3); clip(line, width) == line {
				return line
			}
		}
	}
	return clip(line, width)
}

// A straggler is a host that is being waited for, and how long it has been silent, or else queued or waited for.
type straggler struct {
	index      int
	name, what string
	time       time.Duration
}

// stragglers are the last few hosts, or else those that have long been silent, the longest first.
func (r *Reporter) stragglers() (all []straggler) {
	for index, began := range r.begun {
		each := straggler{index, r.Hosts[index].Name, "waited", time.Since(began)}
		switch s := r.watched[index]; {
		case s.State == launcher.Queued:
			each.what, each.time = "queued", s.waited()
		case s.OutputAge != nil:
			each.what, each.time = "silent", s.silent()
		}
		if len(r.begun) <= maxNamed || each.time >= longSilence {
			all = append(all, each)
		}
	}
	slices.SortFunc(all, func(a, b straggler) int {
		return cmp.Or(cmp.Compare(b.time.Truncate(longSilence), a.time.Truncate(longSilence)), a.index-b.index)
	})
	return all
}

// nameSome reads "; web07 silent 58s, web09 silent 12s, 4 more".
func nameSome(all []straggler, n, nameWidth int) string {
	var parts []string
	for _, s := range all[:min(n, len(all))] {
		parts = append(parts, clip(screen.Escape(s.name), nameWidth)+" "+s.what+" "+rough(s.time))
	}
	if len(all) > n {
		parts = append(parts, fmt.Sprintf("%d more", len(all)-n))
	}
	return strings.TrimSuffix("; "+strings.Join(parts, ", "), "; ")
}

// hostProgress says how far the only host is, or "" where that would only be in the way.
func (r *Reporter) hostProgress() string {
	host, elapsed := screen.Escape(r.Hosts[0].Name)+": ", brief(time.Since(r.began))
	switch s, seen := r.watched[0]; {
	case len(r.results) > 0:
	case s.State == launcher.Queued:
		return host + screen.Escape(queueNews(s))
	case r.Follow || r.Shows == Data: // Standard output belongs to the log.
	case seen:
		text := host + screen.Escape(s.Name) + " " + activity(s.Run) + ", waited " + elapsed
		if s.OutputAge != nil && s.silent() >= longSilence {
			text += ", silent " + rough(s.silent())
		}
		return text
	case r.Ready != "":
		return host + "not ready after " + elapsed + " (" + screen.Escape(r.Ready) + ")"
	default:
		return host + "no result after " + elapsed
	}
	return ""
}

// tally reads "97 started, 2 not started, 1 unknown".
func tally(counts map[string]int) string {
	labels := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b))
	})
	for i, label := range labels {
		labels[i] = fmt.Sprintf("%d %s", counts[label], label)
	}
	return strings.Join(labels, ", ")
}

func bar(done, total, width int) string {
	full := done * width / total
	return "[" + strings.Repeat("#", full) + strings.Repeat(".", width-full) + "]"
}

// clip cuts text to a terminal's width, taking each character beyond ASCII to be
// wide. It marks the cut, or half of a number would pass for a smaller one.
func clip(text string, width int) string {
	const mark = "..."
	keep := 0
	for i, c := range text {
		if width >= len(mark) {
			keep = i
		}
		if width--; c > '~' {
			width--
		}
		if width < 0 {
			return text[:keep] + mark
		}
	}
	return text
}
