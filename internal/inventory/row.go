package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// row is the host, or the range of hosts, that a record stands for.
type row struct {
	at place
	// name is empty where the address names the host.
	name, address string
	extra         target
	groups        []string
	vars          variables
	// label is the record's, and guest says that name need not be unique.
	label string
	guest bool
	// hasAddress says that a field is meant for the address, though it may be empty.
	hasAddress     bool
	flaw, userFlaw *flaw
}

// rows reads the records of one table or value.
func (t *tableReader) rows(records []record) []row {
	inUse, hasChosen := map[*column]bool{}, false
	for _, r := range records {
		for _, f := range r.fields {
			if hasChosen = hasChosen || f.chosen; f.role == roleAddress && !inUse[f.column] && hasValue(f) {
				inUse[f.column] = true
			}
		}
	}
	rows, firsts := make([]row, len(records)), map[target]*record{}
	var ofAll *flaw
	for i := range records {
		r := &records[i]
		address, name, doubt := r.locate(inUse)
		if hasChosen && (address.column == nil || !address.chosen) {
			address, doubt = field{column: t.column(t.addressColumn)}, nil
		}
		rows[i] = r.row(address, name)
		rows[i].flaw = cmp.Or(doubt, rows[i].flaw)
		if rows[i].flaw != nil || ofAll != nil {
			continue
		}
		key := rows[i].extra
		if key.address = rows[i].address; firsts[key] == nil {
			firsts[key] = r
		} else {
			ofAll = r.tellsApart(firsts[key], address)
		}
	}
	for i := range rows {
		rows[i].flaw = cmp.Or(ofAll, rows[i].flaw)
	}
	return rows
}

var (
	windowsName = regexp.MustCompile(`(?i)\bwin(dows|\d|\b)`)
	unixName    = regexp.MustCompile(`(?i)unix|linux|bsd|mac ?os|darwin|ubuntu|debian|rhel|red ?hat|centos|rocky|alma|fedora|suse|alpine`)
)

func (r *record) row(address, name field) row {
	w := row{at: r.at, label: r.label, vars: r.vars, name: name.text, address: withoutPrefix(address.value())}
	w.guest = name.column != nil && (name.guest || name.carrier && address.column != nil && address.chosen)
	w.hasAddress = address.column != nil && address.column != lone && address.role != roleName
	// A key that only counts, as in {"0": ...}, is no name.
	if strings.Trim(r.key, "0123456789") != "" && (address.column == nil || address.role != roleName) {
		w.name, w.guest = r.key, false
	}
	if w.name == w.address {
		w.name = ""
	}
	w.groups = append(strings.FieldsFunc(r.best(roleGroups, hasText).text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;|", r) }), r.groups...)
	switch system := r.best(roleOS, hasText).text; {
	case system == "":
	case windowsName.MatchString(system):
		w.vars = w.vars.with(variable{name: "ansible_shell_type", text: "powershell", at: r.at, kind: scalar})
	case unixName.MatchString(system):
		w.vars = w.vars.with(variable{name: "ansible_shell_type", text: "sh", at: r.at, kind: scalar})
	}
	var err error
	if w.address == "" {
		w.flaw = r.missing(address)
	} else if w.extra, err = r.login(); err != nil {
		w.flaw = &flaw{at: r.at, text: err.Error(), omit: true}
	}
	for _, f := range r.fields {
		switch {
		case f.like == unused || !hasValue(f) || r.best(f.like, exists).column != nil:
		case f.like == rolePort && protocol.MatchString(f.heading):
			w.flaw = cmp.Or(w.flaw, r.unreadPort(f))
		case f.like == roleUser && couldBeUser(f.text) && !strings.Contains(f.text, " "):
			w.userFlaw = &flaw{at: r.at, text: "cannot tell whether " + show(f.heading) + " holds the user to log in as", hint: "if it does, call it user; or add -u USER"}
		}
	}
	return w
}

// login returns the transport, user and port.
func (r *record) login() (t target, err error) {
	if t.user = r.best(roleUser, hasValue).text; t.user != "" {
		if err := checkName(t.user); err != nil {
			return t, fmt.Errorf("the user cannot be used: %w", err)
		}
	}
	if port := r.best(rolePort, hasValue).text; port != "" {
		if t.port, err = parsePortValue(port); err != nil {
			return t, fmt.Errorf("%w, not %s", err, show(port))
		}
	}
	t.transport = Transport(strings.ToLower(r.best(roleTransport, hasValue).text))
	if !slices.Contains([]Transport{"", SSH, WinRM, WinRMS}, t.transport) {
		return t, fmt.Errorf("the transport must be ssh, winrm or winrms, not %s", show(string(t.transport)))
	}
	return t, nil
}

// targets calls visit for each host of r.
func (r row) targets(visit func(spec string, t target) error) error {
	if r.name != "" && strings.Contains(r.address, "[") && rangeSyntax.MatchString(r.address) {
		return errors.New("one name is given to a range of addresses")
	}
	return expand(r.address, func(spec string) error {
		t, err := parseTarget(spec)
		switch {
		case err != nil && r.label != "":
			// The value is not quoted, since it may be a secret and no host at all.
			return errors.New("it is not of the form [user@]host[:port]")
		case err != nil:
			return err
		case !agree(t.transport, r.extra.transport) || !agree(t.user, r.extra.user) || !agree(t.port, r.extra.port):
			return fmt.Errorf("%s disagrees with the user, port or transport beside it", show(spec))
		}
		t.transport, t.user, t.port = cmp.Or(t.transport, r.extra.transport), cmp.Or(t.user, r.extra.user), cmp.Or(t.port, r.extra.port)
		return visit(spec, t)
	})
}

// addRows adds the rows of one file. Rows with no name of their own that share
// an address, but not a port or user, are named in full, as -H would name them.
// Guests that share a name become a group of that name.
func (t *tableReader) addRows(rows []row, choice *outputChoice) error {
	guests := map[string]int{}
	for _, r := range rows {
		if r.guest && r.name != "" {
			guests[r.name]++
		}
	}
	first, shared := map[string]target{}, map[string]bool{}
	for i := range rows {
		r := &rows[i]
		if guests[r.name] > 1 {
			r.groups, r.name = append(r.groups, r.name), ""
		}
		if r.flaw != nil || r.name != "" {
			continue
		}
		if t, found := first[r.address]; !found {
			first[r.address] = r.extra
		} else if t.canonical() != r.extra.canonical() {
			shared[r.address] = true
		}
	}
	for _, r := range rows {
		if err := t.addRow(r, shared[r.address], choice); err != nil {
			return r.at.wrap(err)
		}
	}
	return nil
}

func (t *tableReader) addRow(r row, inFull bool, choice *outputChoice) error {
	c, known := t.catalog, len(t.catalog.hosts)
	join := func(e *entry, err error) error {
		if err != nil {
			return err
		}
		if e.index >= known || choice == nil {
			e.choice = choice
		}
		e.vars, e.flaw, e.userFlaw = append(e.vars, r.vars...), r.flaw, cmp.Or(r.userFlaw, e.userFlaw)
		for _, name := range r.groups {
			c.group(r.at, name).include(e)
		}
		return nil
	}
	if r.flaw == nil {
		var addErr error
		err := r.targets(func(name string, t target) error {
			if inFull {
				name = t.String()
			}
			addErr = join(c.add(r.at, cmp.Or(r.name, name), t, r.name != ""))
			return addErr
		})
		if err == nil || addErr != nil || errors.Is(err, errTooMany) {
			return err
		}
		r.flaw = &flaw{at: r.at, text: err.Error(), omit: true}
	}
	return join(c.create(r.at, cmp.Or(r.name, r.label, "row-"+strconv.Itoa(r.at.line)), target{}, true))
}

// isValid reports whether r would give a host that can be selected.
func (r row) isValid() bool {
	return r.flaw == nil && r.targets(func(string, target) error { return nil }) == nil
}
