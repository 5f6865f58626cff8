package sshconfig

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Settings are what a configuration says about one host.
type Settings struct {
	config   *Config
	alias    string
	hostName string // once it is settled
	values   map[string][]string
}

// Get returns the value for a keyword in lower case, or "" if none is set.
// Flags read "yes" or "no", and times are in seconds.
func (s *Settings) Get(keyword string) string {
	if values := s.values[keyword]; len(values) > 0 {
		return values[0]
	}
	return ""
}

// All returns the values for a keyword that can have several.
func (s *Settings) All(keyword string) []string { return s.values[keyword] }

// Int returns a number or a time in seconds, or 0 if none is set.
func (s *Settings) Int(keyword string) int {
	n, _ := strconv.Atoi(s.Get(keyword))
	return n
}

// HostName is the name or address to connect to.
func (s *Settings) HostName() string {
	if s.hostName != "" {
		return s.hostName
	}
	return strings.NewReplacer("%%", "%", "%h", s.alias).Replace(cmp.Or(s.Get("hostname"), "%h"))
}

// Port is the port to connect to.
func (s *Settings) Port() int { return cmp.Or(s.Int("port"), 22) }

// User is the name to log in with.
func (s *Settings) User() string { return cmp.Or(s.Get("user"), localUser()) }

// apply keeps the first value for each keyword, as ssh does.
func (s *Settings) apply(settings []setting) {
	for _, next := range settings {
		have := s.values[next.keyword]
		switch next.keyword {
		case "identityfile", "certificatefile":
			if !slices.Contains(have, next.values[0]) {
				s.values[next.keyword] = append(have, next.values[0])
			}
		case "proxyjump", "proxycommand":
			// The first route wins, but ProxyJump none leaves room for a ProxyCommand.
			noJump := s.values["proxyjump"] == nil || next.keyword == "proxycommand" && strings.EqualFold(s.Get("proxyjump"), "none")
			if noJump && s.values["proxycommand"] == nil {
				s.values[next.keyword] = next.values
			}
		default:
			if have == nil && next.values[0] != "" {
				s.values[next.keyword] = next.values
			}
		}
	}
}

// Resolve finds the settings for a host. Overrides rank above the files.
func (c *Config) Resolve(host string, overrides Overrides) (*Settings, error) {
	s, err := c.evaluate(host, overrides)
	if feature, ok := errors.AsType[needsSSHError](err); ok {
		if s, err = c.askSSH(host, overrides); err != nil {
			return nil, fmt.Errorf("ssh_config uses %s, which needs ssh -G: %w", string(feature), err)
		}
	}
	return s, err
}

func (c *Config) newSettings(host string, overrides Overrides) *Settings {
	s := &Settings{config: c, alias: host, values: map[string][]string{}}
	s.apply(overrides.settings)
	return s
}

func (c *Config) evaluate(host string, overrides Overrides) (*Settings, error) {
	if c.needsSSH != "" {
		return nil, needsSSHError(c.needsSSH)
	}
	s := c.newSettings(host, overrides)
	if err := c.pass(s, host, false); err != nil {
		return nil, err
	}
	if mode := s.Get("canonicalizehostname"); mode == "yes" || mode == "always" {
		return nil, needsSSHError("CanonicalizeHostname")
	}
	if address, err := netip.ParseAddr(s.HostName()); err == nil {
		s.hostName = address.String()
	} else {
		s.hostName = strings.ToLower(s.HostName())
	}
	if c.final {
		return s, c.pass(s, s.hostName, true)
	}
	return s, nil
}

// pass applies each block that fits. Host lines are matched against name.
func (c *Config) pass(s *Settings, name string, final bool) error {
	candidates := slices.Concat(c.general, c.byName[name])
	slices.Sort(candidates)
	applies := map[int]bool{-1: true}
	for _, index := range candidates {
		b := &c.blocks[index]
		if !applies[b.parent] || b.hosts != nil && !MatchList(b.hosts, name) {
			continue
		}
		holds, err := c.matches(b.criteria, s, final)
		if err != nil {
			return err
		}
		if holds {
			applies[index] = true
			s.apply(b.settings)
		}
	}
	return nil
}

func (c *Config) askSSH(host string, overrides Overrides) (*Settings, error) {
	// Before 9.6, ssh pastes these names into Match exec unchecked.
	err := checkWord(host)
	if given := c.newSettings(host, overrides); c.runs {
		err = errors.Join(err, checkWord(given.Get("user")), checkWord(given.Get("hostname")), checkWord(given.Get("hostkeyalias")))
	}
	if err != nil {
		return nil, err
	}
	args := []string{"-G"}
	if c.file != "" {
		args = append(args, "-F", c.file)
	}
	for _, s := range overrides.settings {
		args = append(args, "-o", s.String())
	}
	ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "ssh", append(args, "--", host)...)
	cmd.Env, cmd.Stderr, cmd.WaitDelay = Environ(), &stderr, time.Second
	out, err := cmd.Output()
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return nil, fmt.Errorf("%w: %q", err, bytes.TrimSpace(stderr.Bytes()))
	}
	// ssh -G prints values unquoted, so the overrides are taken as they were given.
	s := c.newSettings(host, overrides)
	for line := range strings.Lines(string(out)) {
		keyword, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		check, known := keywords[keyword]
		values := strings.Fields(value)
		if keyword == "hostname" {
			s.hostName = value
		}
		if check != nil {
			value, _ = check(value) // a value that is new to castoff counts as unset
			values = []string{value}
		}
		if known && len(values) > 0 {
			s.apply([]setting{{keyword, values}})
		}
	}
	return s, nil
}
