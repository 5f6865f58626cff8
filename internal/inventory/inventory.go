// Package inventory turns -H, -i and --limit into a list of hosts. It reads
// files and Ansible's environment variables: it runs no program and resolves no name.
//
// The packages ansible, table and terraform each read their formats into a catalog.
// This one chooses among them, applies the limits, and turns variables into settings.
package inventory

import (
	"errors"
	"io"
	"sync"

	"github.com/castoff-cli/castoff/internal/fault"
	"github.com/castoff-cli/castoff/internal/inventory/ansible"
	"github.com/castoff-cli/castoff/internal/inventory/catalog"
	"github.com/castoff-cli/castoff/internal/inventory/table"
)

// ErrNothingToRetry is in Select's error when a limit of the form @FILE leaves
// no host that needs another try, and nothing else is wrong.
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
	// User is the value of --user, for hosts that name none.
	User string
	// Account is the one that jobs run as through sudo, or "" for the login's own.
	Account string
	// CheckAccount refuses a host whose settings ask to become another account than Account gives.
	CheckAccount bool
	// AddressColumn is the value of --address-column: the column or field that holds the address.
	AddressColumn string
	// Warn, if set, is told what the user should know, and changes neither the hosts nor the account.
	Warn func(message string)
}

// Select returns the hosts of q, in the order in which they were first named.
// It returns at least one host, or an error with a line for each cause. [fault.Hint] may have the cures.
func Select(q Query) ([]Host, error) {
	if len(q.Hosts)+len(q.Files) == 0 {
		return nil, fault.Field("Hosts", fault.WithHint(errors.New("no hosts given"), "name them with -H HOST or -i INVENTORY, or use --local"))
	}
	if q.Warn == nil {
		q.Warn = func(string) {}
	}
	s := newSelection(q)
	if !s.load() {
		return nil, s.refusal.err()
	}
	hosts := s.resolve(s.narrow())
	if err := s.refusal.err(); err != nil {
		return nil, err
	}
	return hosts, nil
}

// A selection is the work on one query.
type selection struct {
	query   Query
	catalog *catalog.Catalog
	ansible *ansible.Reader
	tables  *table.Reader
	// config reads Ansible's configuration, once.
	config    func() (ansible.Config, error)
	stdinUsed bool
	refusal   findings
}

func newSelection(q Query) *selection {
	c := catalog.New()
	return &selection{
		query: q, catalog: c, ansible: &ansible.Reader{Catalog: c}, config: sync.OnceValues(ansible.ReadConfig),
		tables: &table.Reader{Catalog: c, AddressColumn: q.AddressColumn, Wanted: q.Vars, Warn: q.Warn},
	}
}
