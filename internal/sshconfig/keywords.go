package sshconfig

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type setting struct {
	keyword string
	values  []string
}

// keywords are those that castoff reads. Each that takes a single value has a
// function, which checks the value and gives it a standard spelling.
var keywords = map[string]func(string) (string, error){
	"host": nil, "match": nil, "include": nil,
	"userknownhostsfile": nil, "globalknownhostsfile": nil,

	"hostname": text, "user": text, "tag": text, "hostkeyalias": text, "bindaddress": text,
	"identityfile": text, "certificatefile": text, "identityagent": text, "revokedhostkeys": text,
	"proxyjump": text, "proxycommand": text, "preferredauthentications": text,
	"hostkeyalgorithms": text, "kexalgorithms": text, "ciphers": text, "macs": text,

	"port": port, "serveralivecountmax": count, "connecttimeout": seconds, "serveraliveinterval": seconds,

	"batchmode": flag(), "hashknownhosts": flag(), "identitiesonly": flag(), "proxyusefdpass": flag(),
	"passwordauthentication": flag(), "kbdinteractiveauthentication": flag(),
	"pubkeyauthentication":  flag("unbound", "host-bound"),
	"stricthostkeychecking": flag("ask", "accept-new", "off"),
	"canonicalizehostname":  flag("always"),
	"addressfamily":         oneOf("any", "inet", "inet6"),
}

func text(value string) (string, error) { return value, nil }

func port(value string) (string, error) {
	if value == "ssh" {
		return "22", nil
	}
	n, err := strconv.ParseUint(value, 10, 16)
	if err != nil || n == 0 {
		return "", fmt.Errorf("must be from 1 to 65535, not %q", value)
	}
	return strconv.FormatUint(n, 10), nil
}

func count(value string) (string, error) {
	n, err := strconv.ParseUint(value, 10, 31)
	if err != nil {
		return "", fmt.Errorf("must be a number, not %q", value)
	}
	return strconv.FormatUint(n, 10), nil
}

var timePart = regexp.MustCompile(`^(\d{1,10})([smhdw]|$)`)

func seconds(value string) (string, error) {
	units := map[string]int64{"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
	if value == "none" {
		return "", nil
	}
	var total int64
	for rest := strings.ToLower(value); rest != ""; {
		part := timePart.FindStringSubmatch(rest)
		if part != nil {
			n, _ := strconv.ParseInt(part[1], 10, 64)
			total, rest = total+n*units[part[2]], rest[len(part[0]):]
		}
		if part == nil || total > math.MaxInt32 {
			return "", fmt.Errorf("must be a time such as 30 or 1m30s, not %q", value)
		}
	}
	return strconv.FormatInt(total, 10), nil
}

func oneOf(choices ...string) func(string) (string, error) {
	return func(value string) (string, error) {
		if lower := strings.ToLower(value); slices.Contains(choices, lower) {
			return lower, nil
		}
		return "", fmt.Errorf("must be one of %s, not %q", strings.Join(choices, ", "), value)
	}
}

func flag(more ...string) func(string) (string, error) {
	check := oneOf(append([]string{"yes", "no"}, more...)...)
	return func(value string) (string, error) {
		switch strings.ToLower(value) {
		case "true":
			return "yes", nil
		case "false":
			return "no", nil
		}
		return check(value)
	}
}
