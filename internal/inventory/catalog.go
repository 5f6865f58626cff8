package inventory

import (
	"cmp"
	"fmt"
	"slices"
)

// catalog is every host and group that a query names, before limits apply.
type catalog struct {
	hosts []*entry
	// byName has several entries for a name where files disagree about it.
	// That is an error only if more than one of them is selected.
	byName   map[string][]*entry
	byTarget map[target]*entry
	// byAddress holds the hosts whose name is an address and more. Limits fill it.
	byAddress map[string][]*entry

	groups         []*group
	groupByName    map[string]*group
	all, ungrouped *group

	// mentions counts what the sources have said, so that one that says nothing can be told.
	mentions int
	// inFile is set once the values of -H are in.
	inFile bool
}

// entry is a host as it was written, with its variables not yet applied.
type entry struct {
	name string
	at   place
	target
	index int
	// alias says that the address was given apart from the name.
	alias bool
	// inFile is false for a host that only -H names. No variable applies to
	// it, or an inventory's password would go to a stranger.
	inFile bool
	// inAnsible and inList say which formats name it, and file is the first of Ansible's.
	inAnsible, inList bool
	file              string
	vars              variables
	groups            []*group
	// flaw stops the host from being selected, and userFlaw does so unless it has a user.
	flaw, userFlaw *flaw
	// choice is set if only one of several outputs gave the host.
	choice *outputChoice
}

// A flaw is what is wrong with a host. It matters only if the host is selected.
type flaw struct {
	at place
	// text does not name the host, so that many can share it.
	text, hint string
	// omit says that leaving the host out is a likely cure.
	omit bool
}

// An outputChoice lists the groups of a file that could hold hosts, of which the user must choose.
type outputChoice struct {
	file   string
	groups []string
}

type group struct {
	name              string
	at                place
	index             int
	hosts             []*entry
	parents, children []*group
	vars              variables
	// depth and priority order the variables of a host's groups.
	depth, priority int
}

func newCatalog() *catalog {
	c := &catalog{
		byName:      map[string][]*entry{},
		byTarget:    map[target]*entry{},
		groupByName: map[string]*group{},
	}
	c.all, c.ungrouped = c.group(place{}, "all"), c.group(place{}, "ungrouped")
	c.all.adopt(c.ungrouped)
	return c
}

// add returns the host that name and t describe, which may be known already,
// by this name or by another spelling. Two aliases for one target stay two
// hosts, since the user has told them apart.
func (c *catalog) add(at place, name string, t target, alias bool) (*entry, error) {
	c.mentions++
	key := t.canonical()
	var e *entry
	if i := slices.IndexFunc(c.byName[name], func(e *entry) bool { return e.agrees(t, alias) }); i >= 0 {
		e = c.byName[name][i]
	} else if known := c.byTarget[key]; known != nil && (!alias || !known.alias) && known.agrees(t, false) {
		e = known
		c.byName[name] = append(c.byName[name], e)
	} else {
		return c.create(at, name, t, alias)
	}
	if alias && !e.alias {
		e.address, e.alias = t.address, true
	}
	e.transport, e.user, e.port = cmp.Or(e.transport, t.transport), cmp.Or(e.user, t.user), cmp.Or(e.port, t.port)
	e.inFile = e.inFile || c.inFile
	return e, nil
}

func (e *entry) agrees(t target, alias bool) bool {
	return e.flaw == nil && agree(e.transport, t.transport) && agree(e.user, t.user) && agree(e.port, t.port) &&
		(!alias || !e.alias || e.canonical().address == t.canonical().address)
}

func agree[T comparable](a, b T) bool {
	var unsaid T
	return a == b || a == unsaid || b == unsaid
}

func (c *catalog) create(at place, name string, t target, alias bool) (*entry, error) {
	// No real file has so many meanings for one name, and add searches them all.
	const maxMeanings = 100
	switch err := checkName(name); {
	case err != nil:
		return nil, fmt.Errorf("%s cannot name a host: %w", show(name), err)
	case len(c.hosts) == MaxHosts:
		return nil, errTooMany
	case len(c.byName[name]) == maxMeanings:
		return nil, fmt.Errorf("%s is the name of many different hosts; give each its own", show(name))
	}
	e := &entry{name: name, at: at, target: t, alias: alias, index: len(c.hosts), inFile: c.inFile}
	c.mentions++
	c.hosts = append(c.hosts, e)
	c.byName[name] = append(c.byName[name], e)
	if key := t.canonical(); t.address != "" && c.byTarget[key] == nil {
		c.byTarget[key] = e
	}
	return e, nil
}

// group returns the group of that name, new or known.
func (c *catalog) group(at place, name string) *group {
	g := c.groupByName[name]
	if g == nil {
		g = &group{name: name, at: at, index: len(c.groups), priority: 1}
		c.groupByName[name] = g
		c.groups = append(c.groups, g)
	}
	if g != c.all && g != c.ungrouped {
		c.mentions++
	}
	return g
}

func (g *group) include(e *entry) {
	if !slices.Contains(e.groups, g) {
		e.groups = append(e.groups, g)
		g.hosts = append(g.hosts, e)
	}
}

func (g *group) adopt(child *group) {
	if !slices.Contains(child.parents, g) {
		child.parents = append(child.parents, g)
		g.children = append(g.children, child)
	}
}

// finish puts every group under all, and every host in a group.
func (c *catalog) finish() error {
	grouped := func(e *entry) bool {
		return slices.ContainsFunc(e.groups, func(g *group) bool { return g != c.all && g != c.ungrouped })
	}
	c.ungrouped.hosts = slices.DeleteFunc(c.ungrouped.hosts, grouped)
	for _, e := range c.hosts {
		if grouped(e) {
			e.groups = slices.DeleteFunc(e.groups, func(g *group) bool { return g == c.ungrouped })
		} else {
			c.ungrouped.include(e)
		}
	}
	for _, g := range c.groups {
		if g != c.all && len(g.parents) == 0 {
			c.all.adopt(g)
		}
	}
	for _, g := range slices.Backward(c.groups) {
		if err := g.measure(); err != nil {
			return err
		}
	}
	c.byTarget = nil
	return nil
}

// measure sets depth to the length of the longest chain of parents.
func (g *group) measure() error {
	const measuring = -1
	if g.depth != 0 {
		return nil
	}
	g.depth = measuring
	depth := 1
	for _, parent := range g.parents {
		if parent.depth == measuring {
			return cmp.Or(g.at, parent.at).errorf("the groups %s and %s contain each other", show(g.name), show(parent.name))
		}
		if err := parent.measure(); err != nil {
			return err
		}
		depth = max(depth, parent.depth+1)
	}
	g.depth = depth
	return nil
}

// reach returns start and every group that next leads to, nearest first.
func reach(start []*group, next func(*group) []*group) []*group {
	found := slices.Clone(start)
	seen := map[*group]bool{}
	for _, g := range start {
		seen[g] = true
	}
	for i := 0; i < len(found); i++ {
		for _, g := range next(found[i]) {
			if !seen[g] {
				seen[g] = true
				found = append(found, g)
			}
		}
	}
	return found
}

// members returns the hosts of g and its descendants, in Ansible's order.
func (g *group) members() []*entry {
	if len(g.children) == 0 {
		return g.hosts
	}
	var hosts []*entry
	seen := map[*entry]bool{}
	for _, g := range reach([]*group{g}, func(g *group) []*group { return g.children }) {
		for _, e := range g.hosts {
			if !seen[e] {
				seen[e] = true
				hosts = append(hosts, e)
			}
		}
	}
	return hosts
}

// ancestors returns the groups of e and all that hold them, nearest first.
func (e *entry) ancestors() []*group {
	return reach(e.groups, func(g *group) []*group { return g.parents })
}
