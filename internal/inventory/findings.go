package inventory

import (
	"fmt"
	"slices"
	"strings"

	"github.com/castoff-cli/castoff/internal/fault"
	"github.com/castoff-cli/castoff/internal/inventory/catalog"
	"github.com/castoff-cli/castoff/internal/inventory/document"
)

// maxOfAKind keeps a fleet in which each host has its own fault from filling the screen.
const maxOfAKind = 8

// findings gathers errors or warnings, each once for all the hosts that it concerns.
type findings struct {
	all    []*finding
	byKey  map[[2]string]*finding
	ofKind map[string]int
}

type finding struct {
	hosts    []string
	describe func(hosts []string) error
}

// add records an error that names no host. It passes over nil.
func (fs *findings) add(err error) {
	if err != nil {
		fs.addFor("", "", err.Error(), func([]string) error { return err })
	}
}

// addFor records that host has a fault. The first describe of a kind and detail speaks for all its hosts.
func (fs *findings) addFor(host, kind, detail string, describe func(hosts []string) error) {
	if fs.byKey == nil {
		fs.byKey, fs.ofKind = map[[2]string]*finding{}, map[string]int{}
	}
	key := [2]string{kind, detail}
	if fs.byKey[key] == nil && fs.ofKind[kind] >= maxOfAKind {
		key[1], describe = "\x00", func(hosts []string) error { return fmt.Errorf("and %d more like that", len(hosts)) }
	}
	f := fs.byKey[key]
	if f == nil {
		f = &finding{describe: describe}
		fs.all, fs.byKey[key] = append(fs.all, f), f
		fs.ofKind[kind]++
	}
	f.hosts = append(f.hosts, host)
}

// addFlaw records what is wrong with a host's row or object.
func (fs *findings) addFlaw(host string, f *catalog.Flaw) {
	fs.addFor(host, "flaw", f.Text, func(hosts []string) error {
		var hints []string
		if f.Omit {
			hints = append(hints, "to go on without those, add "+limitFlag("!", hosts))
		}
		if f.Hint != "" {
			hints = append(hints, f.Hint)
		}
		return fault.WithHint(f.At.Errorf("cannot use %s: %s", document.Some(hosts), f.Text), strings.Join(hints, "\n"))
	})
}

func (fs *findings) each() (errs []error) {
	for _, f := range fs.all {
		errs = append(errs, f.describe(f.hosts))
	}
	return errs
}

func (fs *findings) err() error { return fault.Join(fs.each()...) }

// limitFlag spells a limit with a term for each host.
func limitFlag(operator string, hosts []string) string {
	if operator == "!" && slices.ContainsFunc(hosts, func(name string) bool { return strings.Contains(name, ",") }) {
		var flags []string
		for _, name := range hosts {
			flags = append(flags, "--limit "+document.Quote("!"+name))
		}
		return strings.Join(flags, " ")
	}
	return "--limit " + document.Quote(operator+strings.Join(hosts, ","+operator))
}
