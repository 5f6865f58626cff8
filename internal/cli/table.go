package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/castoff-cli/castoff/launcher"
)

// maxPadding keeps one host's long text from widening every row.
const maxPadding = 64

// table aligns rows, and escapes their cells. paint, if set, may colour a cell.
func table(rows [][]string, paint func(column int, cell string) string) string {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			row[i] = cmp.Or(escape(cell), "-")
			widths[i] = max(widths[i], min(maxPadding, utf8.RuneCountInString(row[i])))
		}
	}
	var b strings.Builder
	for n, row := range rows {
		for i, cell := range row {
			padding := max(0, widths[i]-utf8.RuneCountInString(cell)) + 2
			if paint != nil && n > 0 {
				cell = paint(i, cell)
			}
			if b.WriteString(cell); i < len(row)-1 {
				b.WriteString(strings.Repeat(" ", padding))
			}
		}
		b.WriteByte('\n')
	}
	return b.String()
}

// statusTable has a row for each run, and for each host that could not be asked.
func (r *reporter) statusTable() string {
	const stateColumn = 3
	rows := [][]string{{"HOST", "JOB", "RUN", "STATE", "PID", "STARTED", "DETAIL"}}
	for _, result := range r.results {
		host := r.hosts[result.Index].Name
		if result.Err != nil && !r.alone() {
			rows = append(rows, []string{host, r.job, "", r.label(result), "", "", clip(strings.TrimPrefix(r.trouble(result), strings.TrimSpace("status "+r.job)+": "), 80)})
		}
		for _, run := range result.Runs {
			rows = append(rows, []string{host, run.Name, run.ID, string(run.State), nonZero(run.PID), timestamp(run.StartedAt), detail(run)})
		}
	}
	if len(rows) == 1 {
		return ""
	}
	return table(rows, func(column int, cell string) string {
		if column != stateColumn {
			return cell
		}
		return r.screen.out.paint(stateTone(launcher.State(cell)), cell)
	})
}

func detail(run launcher.Run) string {
	var parts []string
	if run.Position > 0 {
		parts = append(parts, fmt.Sprintf("position %d", run.Position))
	}
	if run.HeartbeatAge != nil {
		parts = append(parts, "heartbeat "+brief(*run.HeartbeatAge)+" ago")
	}
	if run.ExitCode != nil {
		parts = append(parts, fmt.Sprintf("exit code %d", *run.ExitCode))
	}
	if !run.StartedAt.IsZero() && !run.EndedAt.Before(run.StartedAt) {
		parts = append(parts, "ran "+brief(run.EndedAt.Sub(run.StartedAt)))
	}
	if run.Reason != "" {
		parts = append(parts, run.Reason)
	}
	return strings.Join(parts, ", ")
}

func brief(d time.Duration) string { return d.Truncate(time.Second).String() }

func stateTone(state launcher.State) tone {
	switch state {
	case launcher.Running, launcher.Succeeded:
		return good
	case launcher.Queued, launcher.Stalled, launcher.Stopped:
		return doubtful
	}
	return bad
}
