// Package inventory turns -H, -i and --limit into a list of hosts. It reads
// files and nothing else: it runs no program and resolves no name.
package inventory

import (
	"errors"
	"io"
)

// MaxHosts is the most hosts that a query may name, before limits narrow them.
const MaxHosts = 100_000

// ErrNothingToRedo is wrapped by Select's error when a limit of the form @FILE
// records no host that needs another try.
var ErrNothingToRedo = errors.New("no host needs another try")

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
}

// Select returns the hosts of q, in the order in which they were first named.
// It returns at least one host, or an error. Errors may have a method
// Hint() string, which can return "".
func Select(q Query) ([]Host, error) {
	var hosts []Host
	for _, h := range q.Hosts {
		hosts = append(hosts, Host{Name: h, Transport: SSH, Address: h})
	}
	if len(hosts) == 0 || len(q.Files)+len(q.Limits) > 0 {
		return nil, errors.New("inventories are not implemented yet")
	}
	return hosts, nil
}
