// Package inventory turns -H, -i and --limit into a list of hosts. It reads
// files and nothing else: it runs no program and resolves no name.
package inventory

import (
	"errors"
	"fmt"
	"io"
	"strings"
)

// MaxHosts is the most hosts that a query may name, before limits narrow them.
const MaxHosts = 100_000

// errNothingToRedo is in Select's error when a limit of the form @FILE
// records no host that needs another try.
var errNothingToRedo = errors.New("no host in it needs another try")

// Query says which hosts the user wants.
type Query struct {
	// Hosts holds the values of -H.
	Hosts []string
	// Files holds the values of -i. "-" is Stdin.
	Files []string
	// Limits holds the values of --limit. Each one narrows the selection further.
	Limits []string
	// Stdin is read for the file "-" or the limit "@-". It may be nil.
	Stdin io.Reader
	// Ignore lists settings that the caller can do without, because a flag
	// gives them or the command does not use them. A template or a vault
	// string in one of these leaves the field zero, and is no error.
	Ignore Setting
	// Warn, if set, is told what the user should know but does not stop the
	// selection, such as a word in a limit that matches nothing.
	Warn func(message string)
}

// Select returns the hosts of q, in the order in which they were first named.
// It returns at least one host, or an error. Errors may have a method
// Hint() string, which can return "".
func Select(q Query) ([]Host, error) {
	if len(q.Hosts)+len(q.Files) == 0 {
		return nil, hinted{errors.New("no hosts given"), "name them with -H HOST or -i INVENTORY, or use --local"}
	}
	c, in := newCatalog(q.Warn), &input{stdin: q.Stdin}
	for _, value := range q.Hosts {
		if err := c.addSpecs(value); err != nil {
			return nil, err
		}
	}
	c.inFile = true
	for _, path := range q.Files {
		if err := c.load(in, path); err != nil {
			return nil, err
		}
	}
	if len(c.hosts) == 0 {
		return nil, fmt.Errorf("no hosts in %s", strings.Join(in.read, ", "))
	}
	if err := c.finish(); err != nil {
		return nil, err
	}
	selected, err := c.narrow(in, q.Limits)
	if err != nil {
		return nil, err
	}
	return c.resolve(selected, q.Ignore)
}
