package inventory

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/castoff-cli/castoff/internal/fault"
)

// required is the Setting of a variable that no Query can ignore.
const required Setting = 0

var hintOfFlag = map[Setting]string{
	SettingUser:         "--user",
	SettingPassword:     "--password-file or CASTOFF_PASSWORD",
	SettingSudoPassword: "CASTOFF_SUDO_PASSWORD",
	SettingKey:          "--key",
	SettingOS:           "--os",
	SettingWinRMAuth:    "--winrm-auth",
	SettingCACert:       "--ca-cert",
}

// resolver turns entries into hosts, one at a time.
type resolver struct {
	*selection
	scopes   *scopes
	sshArgs  map[[5]argSource]sshArgs
	warnings findings
	accounts accounts

	entry *entry
	vars  map[string]variable
	// settings is Ansible's configuration, if that applies to entry.
	settings config
}

func (s *selection) resolve(selected []*entry) []Host {
	var settings, ofAnsible config
	if slices.ContainsFunc(s.catalog.hosts, func(e *entry) bool { return e.inAnsible }) {
		var err error
		settings, err = s.config()
		ofAnsible = settings
		s.refusal.add(err)
	} else if slices.ContainsFunc(selected, func(e *entry) bool { return e.inList }) {
		// It is read only for what Ansible would do, and Ansible would not use a bad one.
		if read, err := s.config(); err == nil {
			settings = read
		}
	}
	scopes, err := s.ansible.scopes(ofAnsible)
	s.refusal.add(err)
	r := resolver{selection: s, scopes: scopes, vars: map[string]variable{}, sshArgs: map[[5]argSource]sshArgs{}}
	hosts, entries := make([]Host, 0, len(selected)), selected[:0]
	for _, e := range selected {
		if e.flaw != nil {
			s.refusal.addFlaw(e.name, e.flaw)
		} else if err := scopes.fill(r.vars, e); err != nil {
			s.refusal.add(err)
		} else {
			r.entry = e
			hosts, entries = append(hosts, r.host(settings)), append(entries, e)
		}
	}
	r.accounts.selected = len(hosts)
	hosts, entries = withoutRepeats(hosts, entries)
	r.giveVars(hosts, entries)
	for _, warning := range r.warnings.each() {
		s.query.Warn(warning.Error())
	}
	return hosts
}

// giveVars gives each host its values for --host-var.
func (r *resolver) giveVars(hosts []Host, entries []*entry) {
	values := r.scopes.newHostVars()
	for _, name := range r.query.Vars {
		for i, e := range entries {
			value, at, err := values.of(e, name)
			switch {
			case err != nil:
				r.refusal.addFor(e.name, "--host-var "+name, err.Error(), func(hosts []string) error {
					return at.errorf("--host-var %s, for %s: %w", name, some(hosts), err)
				})
			case value == "":
				r.refusal.addFor(e.name, "--host-var "+name, "", func(hosts []string) error {
					return fault.Hintf("give each an Ansible variable, a CSV cell or a Terraform field of that name; or leave them out with --limit",
						"--host-var %s has no value for %s", name, some(hosts))
				})
			}
			hosts[i].Vars = append(hosts[i].Vars, Secret(value))
		}
	}
}

// withoutRepeats drops a host that is just an address where, with variables
// applied, another host turns out to be the same login on the same machine.
func withoutRepeats(hosts []Host, entries []*entry) ([]Host, []*entry) {
	type login struct {
		target
		route string
	}
	// An alias is never dropped, and a host from a file may have settings that one from -H has not.
	const alias = 2
	rank := func(i int) int {
		switch e := entries[i]; {
		case e.alias || e.address != hosts[i].Address || hosts[i].Transport == Local:
			return alias
		case e.inFile:
			return 1
		}
		return 0
	}
	best, drop := make(map[login]int32, len(hosts)), make([]bool, len(hosts))
	for i, h := range hosts {
		key := login{target{h.Transport, h.User, h.Address, h.Port}.canonical(), h.SSHConfig + strings.Join(h.SSHOptions, "\n")}
		if j, found := best[key]; found && rank(i) <= rank(int(j)) {
			drop[i] = rank(i) != alias
			continue
		} else if found {
			drop[j] = true
		}
		best[key] = int32(i)
	}
	n := 0
	for i := range hosts {
		if !drop[i] {
			hosts[n], entries[n] = hosts[i], entries[i]
			n++
		}
	}
	return hosts[:n], entries[:n]
}

// fail records what is wrong with v, unless the query can do without it.
func (r *resolver) fail(s Setting, v variable, problem error) {
	if r.query.Ignore&s == 0 {
		r.refusal.addFor(r.entry.name, v.name, problem.Error(), func(hosts []string) error { return explain(s, v, hosts, problem) })
	}
}

// explain never quotes the value.
func explain(s Setting, v variable, hosts []string, problem error) error {
	err := v.at.errorf("%s, for %s: %w", v.name, some(hosts), problem)
	if s&(SettingPassword|SettingSudoPassword) == 0 && trailingComment.MatchString(v.text) {
		err = fmt.Errorf("%w; here, a comment needs a line of its own", err)
	}
	hint := "write a plain value there"
	if isTemplate(v.text) {
		hint = hintTemplate
	}
	if flag, found := hintOfFlag[s]; found {
		return fault.WithHint(err, hint+", or give it with "+flag)
	} else if isTemplate(v.text) {
		return fault.WithHint(err, hint+"; host_vars can give each host its own")
	}
	return err
}

// lookup returns the last of names that is set, as Ansible does, at whatever level.
func (r *resolver) lookup(s Setting, names []string) (v variable, name string) {
	for _, name := range slices.Backward(names) {
		if !isConfigName(name) {
			v = r.vars[name]
		} else if r.query.Ignore&s&^SettingSSHOptions == 0 { // --jump replaces only one of ssh's options.
			v = r.settings[name]
		}
		if v.kind != null {
			return v, name
		}
	}
	return variable{}, ""
}

// get returns the setting that names give, with its references filled in.
func (r *resolver) get(s Setting, names ...string) variable {
	v, name := r.lookup(s, names)
	if name == "" {
		return v
	}
	text, err := r.scopes.text(v, r.entry)
	if err != nil {
		r.fail(s, v, err)
		return variable{}
	}
	v.text = strings.TrimSpace(text)
	return v
}

// secret is get for a password, which need not be readable until a host asks for it.
func (r *resolver) secret(s Setting, names []string) (Secret, error) {
	v, _ := r.lookup(s, names)
	text, err := r.scopes.text(v, r.entry)
	if err == nil || r.query.Ignore&s != 0 {
		return Secret(text), nil
	}
	if _, quotes := errors.AsType[undefinedError](err); quotes {
		// A password may only look like a template.
		err = errors.New("it is a template that refers to a variable which is encrypted or not set")
	}
	return "", explain(s, v, []string{r.entry.name}, err)
}

// choice maps a variable's value, in any letter case, through choices.
func choice[T any](r *resolver, s Setting, choices map[string]T, expected string, names ...string) (none T) {
	v := r.get(s, names...)
	if v.text == "" {
		return none
	}
	// ansible_winrm_transport may list several, to be tried in order.
	for word := range strings.SplitSeq(strings.ToLower(v.text), ",") {
		word = strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(word), "ansible.builtin."), "ansible.legacy.")
		if chosen, found := choices[word]; found {
			return chosen
		}
	}
	r.fail(s, v, fmt.Errorf("castoff takes %s, not %s", expected, show(v.text)))
	return none
}

func (r *resolver) path(s Setting, names ...string) string {
	v := r.get(s, names...)
	if strings.Contains(v.text, "\n") || isKey(v.text) {
		r.fail(s, v, errors.New("it must be the path of a file, not its content"))
		return ""
	}
	if v.text != "" && isConfigName(v.name) {
		return configPath(v)
	}
	return expandHome(v.text)
}
