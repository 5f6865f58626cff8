package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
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
	ignore  Setting
	sshArgs map[[4]string]sshArgs

	entry *entry
	vars  map[string]variable
	// err is the first error in the variables of entry.
	err error
}

func (c *catalog) resolve(selected []*entry, ignore Setting) ([]Host, error) {
	scopes, err := c.scopes()
	if err != nil {
		return nil, err
	}
	r := resolver{ignore: ignore, vars: map[string]variable{}, sshArgs: map[[4]string]sshArgs{}}
	hosts := make([]Host, len(selected))
	for i, e := range selected {
		if err := cmp.Or(e.problem, scopes.fill(r.vars, e)); err != nil {
			return nil, err
		}
		r.entry = e
		if hosts[i] = r.host(); r.err != nil {
			return nil, r.err
		}
	}
	return withoutRepeats(hosts, selected), nil
}

// withoutRepeats drops a host that is just an address where, with variables
// applied, another host turns out to be the same login on the same machine.
func withoutRepeats(hosts []Host, entries []*entry) []Host {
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
	kept := hosts[:0]
	for i, h := range hosts {
		if !drop[i] {
			kept = append(kept, h)
		}
	}
	return kept
}

// fail records what is wrong with v. It never quotes the value.
func (r *resolver) fail(s Setting, v variable, problem error) {
	if r.err != nil || r.ignore&s != 0 {
		return
	}
	r.err = v.at.errorf("%s, which %s needs: %w", v.name, show(r.entry.name), problem)
	if s&(SettingPassword|SettingSudoPassword) == 0 && trailingComment().MatchString(v.text) {
		r.err = fmt.Errorf("%w; under [GROUP:vars], a comment needs a line of its own", r.err)
	}
	if flag, found := hintOfFlag[s]; found {
		r.err = hinted{r.err, "write a plain value there, or give it with " + flag}
	}
}

// get returns the last of names that is set, as Ansible does, at whatever level.
func (r *resolver) get(s Setting, names ...string) variable {
	for _, name := range slices.Backward(names) {
		v := r.vars[name]
		switch {
		case v.kind == vault || strings.HasPrefix(v.text, vaultMark):
			r.fail(s, v, errors.New("it is encrypted with Ansible Vault, which castoff cannot read"))
		case v.kind == miscased:
			r.fail(s, v, errors.New("its name has capital letters, so Ansible would not use it; write it in lower case"))
		case v.kind >= list:
			r.fail(s, v, errors.New("it is a list, a mapping or a template, not a plain value"))
		case v.kind != literal && isTemplate(v.text):
			r.fail(s, v, errors.New("it is a template, which castoff cannot evaluate"))
		case v.text == "":
			continue
		default:
			if s&(SettingPassword|SettingSudoPassword) == 0 {
				v.text = strings.TrimSpace(v.text)
			}
			return v
		}
		break
	}
	return variable{}
}

func isTemplate(s string) bool {
	return strings.Contains(s, "{{") || strings.Contains(s, "{%") || strings.Contains(s, "{#")
}

// choice maps a variable's value, in any letter case, through choices.
func (r *resolver) choice(s Setting, choices map[string]string, expected string, names ...string) string {
	v := r.get(s, names...)
	if v.text == "" {
		return ""
	}
	// ansible_winrm_transport may list several, to be tried in order.
	for word := range strings.SplitSeq(strings.ToLower(v.text), ",") {
		if chosen, found := choices[strings.TrimPrefix(strings.TrimSpace(word), "ansible.builtin.")]; found {
			return chosen
		}
	}
	r.fail(s, v, fmt.Errorf("castoff takes %s, not %s", expected, show(v.text)))
	return ""
}

func (r *resolver) path(s Setting, names ...string) string {
	v := r.get(s, names...)
	if strings.Contains(v.text, "\n") || isKey(v.text) {
		r.fail(s, v, errors.New("it must be the path of a file, not its content"))
		return ""
	}
	return expandHome(v.text)
}

func expandHome(path string) string {
	if rest, found := strings.CutPrefix(path, "~/"); found {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	return path
}
