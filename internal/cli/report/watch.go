package report

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/castoff-cli/castoff/internal/cli/screen"
	"github.com/castoff-cli/castoff/internal/work"
	"github.com/castoff-cli/castoff/launcher"
)

// hasBoard says that a watch is a table that is redrawn in place.
func (r *Reporter) hasBoard() bool {
	return r.Watches && !r.JSON && r.screen.Live && r.screen.Out.Terminal
}

// OnLook takes a watch's latest news of a host.
func (r *Reporter) OnLook(look work.Result) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.showLook(look)
}

// showLook keeps a look for the board. Without one, it prints what has changed.
func (r *Reporter) showLook(look work.Result) {
	before, seen := r.looks[look.Index]
	if r.looks[look.Index] = look; r.hasBoard() {
		return
	}
	for _, part := range apart(look) {
		if seen && slices.ContainsFunc(apart(before), func(old work.Result) bool { return slices.Equal(r.lines(old), r.lines(part)) }) {
			continue
		}
		if r.JSON {
			r.screen.Print(string(r.appendObjects(nil, part)))
			continue
		}
		r.screen.Print(r.resultLines(part, "", r.screen.Out))
		if part.JobFailed {
			r.screen.Say(r.complaint(part, true))
		}
	}
}

// apart gives each run of a look, or its error, a result of its own.
func apart(look work.Result) (parts []work.Result) {
	if look.Err != nil {
		return []work.Result{look}
	}
	for i, run := range look.Runs {
		parts = append(parts, work.Result{Index: look.Index, Runs: look.Runs[i : i+1], JobFailed: errors.Is(run.Err(), launcher.ErrJobFailed)})
	}
	return parts
}

// A boardRow is a run, or a host that could not tell of any.
type boardRow struct {
	work.Result
	run   launcher.Run
	state string
}

// rank puts trouble first, and what needs nobody last.
func (row boardRow) rank() int {
	switch {
	case errors.Is(row.Err, launcher.ErrNoJob), errors.Is(row.Err, launcher.ErrOtherRequest), row.run.State == launcher.Queued:
		return 2
	case row.run.State == launcher.Running:
		return 1
	case row.run.State == launcher.Succeeded:
		return 3
	}
	return 0
}

// silence leaves out short pauses, which would shuffle the rows.
func (row boardRow) silence() time.Duration {
	if age := row.run.OutputAge; age != nil && *age >= longSilence {
		return *age
	}
	return 0
}

// boardRows returns them in order, and a line that counts them.
func (r *Reporter) boardRows() (rows []boardRow, count string) {
	counts := map[string]int{}
	for _, look := range r.looks {
		for _, part := range apart(look) {
			row := boardRow{part, lastRun(part), r.label(part)}
			if part.Err == nil {
				row.state = activity(row.run)
			}
			rows = append(rows, row)
			counts[row.state]++
		}
	}
	slices.SortStableFunc(rows, func(a, b boardRow) int {
		return cmp.Or(a.rank()-b.rank(), cmp.Compare(b.silence(), a.silence()), a.Index-b.Index)
	})
	if n := len(r.Hosts) - len(r.looks); n > 0 {
		counts["yet to answer"] = n
	}
	return rows, plural(len(r.Hosts), "host") + ": " + cmp.Or(tally(counts), r.Empty)
}

// board is a table of as many runs as fit the terminal, with no line cut off by its edge.
func (r *Reporter) board() string {
	width, height := r.screen.Out.Size()
	width--
	all, count := r.boardRows()
	rows := [][]string{{"HOST", "JOB", "STATE", "RAN", "SILENT", "LAST LINE"}}
	tones := map[string]screen.Tone{}
	// The count, the word of what is left out, and the shell's prompt each take a line.
	shown := 0
	for ; shown < len(all) && len(rows)+max(1, len(all[shown].run.LogTail)) <= height-3; shown++ {
		row := all[shown]
		if row.run.State == launcher.Failed && row.run.ExitCode != nil {
			row.state += fmt.Sprintf(" (%d)", *row.run.ExitCode)
		}
		if tones[row.state] = stateTone(row.run.State); row.rank() == 2 {
			tones[row.state] = screen.Doubtful
		}
		cells := []string{r.Hosts[row.Index].Name, cmp.Or(row.run.Name, r.Job), row.state, ran(row.run), silent(row.run)}
		for _, line := range lastWords(row) {
			rows, cells = append(rows, append(cells, line)), slices.Repeat([]string{" "}, len(cells))
		}
	}
	t := newTable(rows)
	t.squeeze(width)
	t.paint = func(_ int, cell string) string {
		if tone, isState := tones[cell]; isState {
			return r.screen.Out.Paint(tone, cell)
		}
		return cell
	}
	text := clip(count, width) + "\n"
	if shown > 0 {
		text += t.text(0)
	}
	if shown < len(all) {
		text += clip(fmt.Sprintf("and %d more; --state or --limit picks among them", len(all)-shown), width) + "\n"
	}
	return text
}

// lastWords are a run's last log lines, as a terminal would have left them, or what stands in for them.
func lastWords(row boardRow) (lines []string) {
	for _, line := range row.run.LogTail {
		line = strings.TrimRight(line, "\r")
		lines = append(lines, strings.ReplaceAll(line[strings.LastIndexByte(line, '\r')+1:], "\t", " "))
	}
	switch {
	case row.Err != nil:
		return []string{row.Err.Error()}
	case lines != nil:
		return lines
	case row.run.Masked && row.run.PID != 0:
		return []string{"(may hold secrets; see castoff logs)"}
	}
	return []string{row.run.Reason}
}

// lastLook is what a watch leaves on standard output.
func (r *Reporter) lastLook() string {
	if r.hasBoard() {
		return r.board()
	}
	_, count := r.boardRows()
	return count + "\n"
}
