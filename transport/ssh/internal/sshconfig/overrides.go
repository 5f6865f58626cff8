package sshconfig

import (
	"fmt"
	"slices"
	"strings"
)

// Overrides are settings from outside the files. The first for a keyword wins.
type Overrides struct {
	// File is the configuration that -F named.
	File string

	settings, unknown []setting
}

// Set adds a value, unless it is empty, for a keyword in lower case.
func (o *Overrides) Set(keyword, value string) error {
	if value == "" {
		return nil
	}
	if test, _ := lookUp(keyword); test != nil {
		var err error
		if value, err = test(value); err != nil {
			return fmt.Errorf("the %s %w", keyword, err)
		}
	}
	o.settings = append(o.settings, setting{keyword: keyword, name: keyword, values: []string{value}})
	return nil
}

// AddArgs adds pairs of -o and an option, or of -F and a file.
func (o *Overrides) AddArgs(args []string) error {
	for pair := range slices.Chunk(args, 2) {
		switch {
		case pair[0] != "-o" && pair[0] != "-F":
			return fmt.Errorf("%q is neither -o nor -F", pair[0])
		case len(pair) == 1:
			return fmt.Errorf("ssh option %s needs a value", pair[0])
		case pair[0] == "-F":
			o.File = pair[1]
			continue
		}
		switch s, err := parseLine(pair[1]); {
		case err != nil:
			return fmt.Errorf("ssh option -o: %w", err)
		case s.keyword == "host" || s.keyword == "match" || s.keyword == "include":
			return fmt.Errorf("ssh option -o: %s belongs in a file", s.keyword)
		case s.unknown:
			o.unknown = append(o.unknown, s)
		case s.keyword != "":
			o.settings = append(o.settings, s)
		}
	}
	return nil
}

// String spells a setting as a line of ssh_config.
func (s setting) String() string {
	if wholeLine[s.keyword] || s.keyword == "proxyjump" {
		return s.keyword + " " + s.values[0] // ssh takes these lines as they stand
	}
	line := s.keyword
	for _, value := range s.values {
		line += " " + quote(value)
	}
	return line
}

func quote(value string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value) + `"`
}
