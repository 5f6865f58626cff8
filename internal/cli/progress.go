package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/castoff-cli/castoff/launcher"
)

const redrawEvery, printEvery = 150 * time.Millisecond, 10 * time.Second

// showProgress keeps a progress line up to date on a terminal, and elsewhere
// prints one every so often. It returns a function that ends this.
func (r *reporter) showProgress() (stop func()) {
	if r.quiet {
		return func() {}
	}
	live, every := r.screen.live, printEvery
	if live {
		every = redrawEvery
	}
	done := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		ticker := time.NewTicker(every)
		defer ticker.Stop()
		for {
			select {
			case <-done:
				r.screen.progress("")
				return
			case <-ticker.C:
				r.drawProgress(live)
			}
		}
	})
	return func() { close(done); running.Wait() }
}

func (r *reporter) drawProgress(live bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	text := r.progressText()
	switch {
	case live && text != "" && !r.alone():
		// A line that wraps could not be redrawn.
		width := r.screen.width() - 1
		r.screen.progress(clip(bar(len(r.results), len(r.hosts), min(24, width/4))+" "+text, width))
	case live && (r.alone() && time.Since(r.began) > time.Second || text == ""):
		r.screen.progress(clip(text, r.screen.width()-1))
	case !live && text != "":
		r.screen.say("castoff: " + text + "\n")
	}
}

// progressText says how far the work is, or "" where that would only be in the way.
func (r *reporter) progressText() string {
	elapsed := brief(time.Since(r.began))
	if !r.alone() {
		counts := maps.Clone(r.counts)
		for _, s := range r.watched {
			counts[spaced(s.State)]++
		}
		return strings.TrimSuffix(fmt.Sprintf("%d/%d hosts done after %s: %s", len(r.results), len(r.hosts), elapsed, tally(counts)), ": ")
	}
	host := escape(r.hosts[0].Name) + ": "
	switch s, seen := r.watched[0]; {
	case len(r.results) > 0:
	case s.State == launcher.Queued:
		return host + escape(queueNews(s))
	case r.streaming():
	case seen:
		return host + escape(s.Name) + " " + spaced(s.State) + ", waited " + elapsed
	default:
		if r.request.Ready != "" {
			return host + "not ready after " + elapsed + " (" + escape(r.request.Ready) + ")"
		}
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
