package inventory

import (
	"path/filepath"
	"slices"
	"strings"
)

// headerReach is how many lines of titles may come before a header.
const headerReach = 30

var (
	sepLine = lazyRegexp(`(?i)^"?sep=([[:punct:]\t])"?[,;\s]*$`)
	// alsoHostNames are headings that could well be the first host of a plain list.
	alsoHostNames = []string{"server", "computer", "machine", "node", "dns", "alias"}
	totalCell     = lazyRegexp(`(?i)^(grand |sub)?(totals?|sum|count)\b:?$`)
)

// header is the line of a table that names its columns.
type header struct {
	line, end int
	comma     byte
	cells     []string
	known     int
	// wide says that there is more than one column, so this is no plain list.
	wide bool
}

func filled(cells []string) int {
	n := 0
	for _, cell := range cells {
		if strings.TrimSpace(cell) != "" {
			n++
		}
	}
	return n
}

// findHeader returns, of the first lines, the one that names the most columns.
func findHeader(file, text string) (best header, found bool) {
	commas, n, end, seen, inYAML := ",;\t|", 0, 0, 0, false
	for raw := range strings.Lines(text) {
		n, end = n+1, end+len(raw)
		line := strings.TrimSpace(raw)
		if m := sepLine().FindStringSubmatch(strings.TrimSuffix(raw, "\n")); m != nil {
			commas = m[1]
			continue
		}
		if line == "" || line[0] == '#' && !strings.HasPrefix(line, "#,") && !strings.HasPrefix(line, "#;") || strings.HasPrefix(line, "; ") {
			continue
		}
		if seen++; seen == 1 {
			inYAML = yamlStart().MatchString(line)
		}
		if seen > headerReach || sectionLine().MatchString(line) || inYAML && (raw[0] == ' ' || raw[0] == '-') {
			break
		}
		for _, comma := range []byte(commas) {
			h, ok := readHeader(file, strings.TrimSuffix(raw, "\n"), comma)
			// Of two single headings, the first is a title.
			if ok && (h.known > best.known || h.known == best.known && !best.wide && (h.wide || n > best.line && seen <= 2)) {
				best, found = h, true
				best.line, best.end = n, end
			}
		}
	}
	return best, found
}

func readHeader(file, line string, comma byte) (header, bool) {
	cells, _, err := cutRecord(line, comma)
	if err != nil || strings.Contains(line, "=") {
		return header{}, false
	}
	h, namesHost := header{comma: comma, cells: cells, wide: filled(cells) > 1}, false
	for _, cell := range cells {
		c := columnOf(cell)
		if c.role != unused {
			h.known++
		}
		namesHost = namesHost || c.namesHost()
	}
	// A lone heading must be spelt plainly, or the hosts "host.name" and "ip-" would pass for one.
	if len(cells) == 1 && !strings.EqualFold(filepath.Ext(file), ".csv") {
		cell := strings.TrimSpace(cells[0])
		namesHost = namesHost && !slices.Contains(alsoHostNames, cell) && !strings.ContainsAny(cell, ".:@[")
	}
	return h, namesHost
}

// checkTitles refuses to skip a line above the header that looks like a host.
func (h header) checkTitles(file, text string) error {
	for n, line := range lines(text) {
		if n >= h.line {
			break
		}
		cells, _, _ := cutRecord(line, h.comma)
		if len(cells) == 0 || h.wide && filled(cells) == 1 {
			continue
		}
		cell := strings.TrimSpace(cells[0])
		if _, err := splitTarget(cell); err == nil && (strings.ContainsAny(cell, ".0123456789") ||
			!h.wide && cell == strings.ToLower(cell) && !columnOf(cell).namesHost()) {
			return place{file, n}.errorf("cannot tell whether this is a host or a title, since line %d looks like a header; "+
				"move the header up, or start a title with #", h.line)
		}
	}
	return nil
}

func (c *catalog) parseTable(file, text string, h header) error {
	if err := h.checkTitles(file, text); err != nil {
		return err
	}
	columns := make([]column, len(h.cells))
	for i, heading := range h.cells {
		if columns[i] = columnOf(heading); columns[i].role != unused && slices.Contains(columns[:i], columns[i]) {
			return place{file, h.line}.errorf("two columns are called %s; rename one", show(heading))
		}
	}
	var rows []row
	for line, rest := h.line+1, text[h.end:]; rest != ""; {
		s := cells{at: place{file, line}}
		if strings.HasPrefix(strings.TrimLeft(rest, " "), "#") {
			_, rest, _ = strings.Cut(rest, "\n")
			line++
			continue
		}
		record, after, err := cutRecord(rest, h.comma)
		if err != nil {
			return s.at.wrap(err)
		}
		line, rest = line+strings.Count(rest[:len(rest)-len(after)], "\n"), after
		if h.skips(record) {
			continue
		}
		if len(record) > len(columns) && filled(record[len(columns):]) > 0 {
			return s.at.errorf("more cells than the header at line %d has columns; put a cell that holds %q in quotes", h.line, h.comma)
		}
		if totalCell().MatchString(strings.TrimSpace(record[0])) {
			return s.at.errorf("this looks like a row of totals, not a host; delete it, or start it with #")
		}
		for i, cell := range record[:min(len(record), len(columns))] {
			s.put(columns[i], cell)
		}
		row, err := s.row()
		if err != nil {
			return s.at.wrap(err)
		}
		rows = append(rows, row)
	}
	return c.addRows(rows)
}

// skips reports whether a record is blank, a comment, a rule, or the header again.
func (h header) skips(record []string) bool {
	first := strings.TrimSpace(record[0])
	return strings.HasPrefix(first, ";") || strings.HasPrefix(first, "# ") ||
		!slices.ContainsFunc(record, func(cell string) bool { return strings.Trim(strings.TrimSpace(cell), "-:") != "" }) ||
		slices.EqualFunc(record, h.cells, strings.EqualFold)
}
