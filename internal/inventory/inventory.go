// Package inventory turns -H, -i and --limit into a list of hosts. It reads
// files and Ansible's environment variables: it runs no program and resolves no name.
package inventory

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/castoff-cli/castoff/internal/fault"
)

// MaxHosts is the most hosts that a query may name, before limits narrow them.
const MaxHosts = 100_000

// ErrNothingToRetry is in Select's error when a limit of the form @FILE
// records no host that needs another try.
var ErrNothingToRetry = errors.New("no host in it needs another try")

// Query says which hosts the user wants.
type Query struct {
	// Hosts holds the values of -H.
	Hosts []string
	// Files holds the values of -i. "-" is Stdin.
	Files []string
	// Limits holds the values of --limit. Each one narrows the selection further.
	Limits []string
	// Vars holds the names of --host-var. Every selected host must have each.
	Vars []string
	// Stdin is read for the file "-" or the limit "@-". It may be nil.
	Stdin io.Reader
	// Ignore lists settings that the caller can do without, because a flag
	// gives them or the command does not use them. A template or a vault
	// string in one of these leaves the field zero, and is no error. Ansible's
	// configuration, which is weaker than a flag, is not applied to them.
	Ignore Setting
	// Account is the one that jobs run as through sudo, or "" for the login's own.
	Account string
	// CheckAccount refuses a host whose settings ask to become another account than Account gives.
	CheckAccount bool
	// AddressColumn is the value of --address-column: the column or field that holds the address.
	AddressColumn string
	// Warn, if set, is told what the user should know but does not stop the
	// selection, such as a word in a limit that matches nothing.
	Warn func(message string)
	// Unapplied holds words that the user may have meant as limits. WouldNarrow
	// is called with each that matches, and would have left a selected host out.
	Unapplied   []string
	WouldNarrow func(limit string)
}

// Select returns the hosts of q, in the order in which they were first named.
// It returns at least one host, or an error. [fault.Hint] may have its cure.
func Select(q Query) ([]Host, error) {
	if len(q.Hosts)+len(q.Files) == 0 {
		return nil, fault.Field("Hosts", fault.WithHint(errors.New("no hosts given"), "name them with -H HOST or -i INVENTORY, or use --local"))
	}
	c, in := newCatalog(q.Warn), &input{stdin: q.Stdin}
	c.wanted = q.Vars
	for _, value := range q.Hosts {
		if err := c.addSpecs(value); err != nil {
			return nil, fault.Field("Hosts", err)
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
	if c.leftOut != nil && q.Limits == nil {
		c.warn("the addresses in the outputs " + some(c.leftOut) + " are not treated as hosts; to use one, give castoff terraform output -json NAME; --limit all says that none is meant")
	}
	if err := c.finish(); err != nil {
		return nil, err
	}
	selected, err := c.narrow(in, q.Limits)
	if err != nil {
		return nil, fault.Field("Limits", err)
	}
	for _, limit := range q.Unapplied {
		if c.wouldNarrow(selected, limit) {
			q.WouldNarrow(limit)
		}
	}
	return c.resolve(selected, q)
}
