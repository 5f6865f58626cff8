package inventory

import (
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxNameLength = 512

// target is what [scheme://][user@]host[:port] says. Only address is required.
type target struct {
	transport Transport
	user      string
	address   string
	port      int
}

func parseTarget(spec string) (target, error) {
	t, err := splitTarget(spec)
	if err != nil {
		return target{}, fmt.Errorf("%s is not a host: %w", show(spec), err)
	}
	return t, nil
}

func splitTarget(s string) (t target, err error) {
	if err := checkName(s); err != nil {
		return t, err
	}
	if scheme, rest, found := strings.Cut(s, "://"); found {
		t.transport = Transport(strings.ToLower(scheme))
		if t.transport != SSH && t.transport != WinRM && t.transport != WinRMS {
			return t, errors.New("the scheme must be ssh://, winrm:// (HTTP) or winrms:// (HTTPS)")
		}
		s = strings.TrimSuffix(rest, "/")
		if t.transport != SSH {
			s = strings.TrimSuffix(s, "/wsman")
		}
	}
	// The last "@", because a Windows user may be name@domain.
	if at := strings.LastIndexByte(s, '@'); at >= 0 {
		if t.user, s = s[:at], s[at+1:]; strings.Contains(t.user, ":") {
			return t, errors.New("it holds a password; use --password-file or CASTOFF_PASSWORD")
		}
		if err := checkName(t.user); err != nil {
			return t, fmt.Errorf("its user: %w", err)
		}
	}
	address, port, hasPort := cutPort(s)
	t.address = address
	if err := checkAddress(address); err != nil {
		return t, err
	}
	if hasPort {
		t.port, err = parsePort(port)
	}
	return t, err
}

func cutPort(s string) (address, port string, found bool) {
	if inner, ok := strings.CutPrefix(s, "["); ok {
		if address, rest, ok := strings.Cut(inner, "]"); ok {
			if port, found := strings.CutPrefix(rest, ":"); found || rest == "" && isIP(address) {
				return address, port, found
			}
		}
	} else if strings.Count(s, ":") == 1 {
		return strings.Cut(s, ":")
	}
	return s, "", false
}

func parsePort(s string) (int, error) {
	port, err := strconv.ParseUint(s, 10, 16)
	if err != nil || port == 0 {
		return 0, errors.New("the port must be a number from 1 to 65535")
	}
	return int(port), nil
}

// parsePortValue also takes 22.0, as spreadsheets and data frames write it. But 22.000 could be 22000.
func parsePortValue(s string) (int, error) {
	s = strings.TrimSpace(s)
	if i := strings.IndexAny(s, ".,"); i >= 0 && (s[i+1:] == "0" || s[i+1:] == "00") {
		s = s[:i]
	}
	return parsePort(s)
}

// checkName holds for every name: of a host, of a user, and for an address.
func checkName(s string) error {
	switch {
	case s == "":
		return errors.New("it is empty")
	case len(s) > maxNameLength:
		return fmt.Errorf("it is longer than %d characters", maxNameLength)
	case s[0] == '-':
		return errors.New(`it starts with "-", like an option`)
	case !utf8.ValidString(s) || strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsGraphic(r) }):
		return errors.New("it holds a control character or an invisible one")
	}
	return nil
}

// checkAddress is strict because an address can reach a shell, as the %h of a ProxyCommand.
func checkAddress(s string) error {
	if err := checkName(s); err != nil {
		return err
	}
	if strings.ContainsAny(s, "[]") {
		return errors.New("brackets must hold a range, as in web[01:20], or an IPv6 address")
	}
	allowed := "._-+"
	if strings.Contains(s, ":") {
		if !isIP(s) {
			return errors.New("it has several colons but is no IPv6 address; with a port, write [ADDRESS]:PORT")
		}
		allowed += ":%"
	}
	for _, r := range s {
		if !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && !strings.ContainsRune(allowed, r) {
			return fmt.Errorf("an address cannot hold %q", r)
		}
	}
	if s[0] == '.' || strings.Contains(s, "..") {
		return errors.New("a dot is out of place")
	}
	// Resolvers disagree about 10.1 and 010.0.0.1, and some would reach another machine.
	if strings.Trim(s, "0123456789.") == "" && !isIP(s) {
		return errors.New("an IPv4 address is four numbers up to 255, without leading zeros")
	}
	return nil
}

func isIP(s string) bool {
	if !strings.Contains(s, ":") && (s == "" || s[0] > '9') {
		return false // Spares most names the cost of an error.
	}
	_, err := netip.ParseAddr(s)
	return err == nil
}

// canonical is equal for two spellings of one target. A port that is not said
// stays apart from 22, since ssh_config may give another.
func (t target) canonical() target {
	if t.transport == "" {
		t.transport = SSH
	}
	if strings.Contains(t.address, ":") {
		if ip, err := netip.ParseAddr(t.address); err == nil {
			t.address = ip.String()
			return t
		}
	}
	t.address = strings.ToLower(t.address)
	return t
}

// String spells t as -H takes it.
func (t target) String() string {
	s := t.address
	if t.port != 0 {
		if strings.Contains(s, ":") {
			s = "[" + s + "]"
		}
		s += ":" + strconv.Itoa(t.port)
	}
	if t.user != "" {
		s = t.user + "@" + s
	}
	if t.transport != "" {
		s = string(t.transport) + "://" + s
	}
	return s
}

// withUser puts a user, if there is one, into a spec.
func withUser(spec, user string) string {
	if user == "" {
		return spec
	}
	if scheme, rest, found := strings.Cut(spec, "://"); found {
		return scheme + "://" + user + "@" + rest
	}
	return user + "@" + spec
}

// addSpec adds the hosts of one spec. A user may come from a list's second column.
func (c *catalog) addSpec(at place, spec, user string) error {
	return at.wrap(expand(withUser(spec, user), func(name string) error {
		t, err := parseTarget(name)
		if err != nil {
			return err
		}
		e, err := c.add(at, name, t, false)
		if err == nil && c.inFile {
			e.inList = true
		}
		return err
	}))
}

func checkUser(user string, overSSH bool) error {
	if user == "" {
		return nil
	}
	if strings.Contains(user, " #") || strings.Contains(user, " ;") {
		return errors.New("it ends in what looks like a comment")
	}
	// As in OpenSSH, since a user can reach a shell, as the %r of a ProxyCommand.
	if i := strings.IndexAny(user, "'`\";&<>|(){}"); i >= 0 && (overSSH || isTemplate(user)) {
		return fmt.Errorf("a user's name cannot hold %q", user[i])
	}
	return checkName(user)
}

// Transport is the way to reach a host.
type Transport string

// The transports. Local comes only from ansible_connection=local.
const (
	SSH    Transport = "ssh"
	WinRM  Transport = "winrm"
	WinRMS Transport = "winrms"
	Local  Transport = "local"
)
