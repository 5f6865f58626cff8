package sshconfig

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/castoff-cli/castoff/internal/fault"
)

// waiver, above a line, says that castoff may go without that line. It is a
// comment because every ssh must go on reading the file.
const waiver = "# castoff: ignore"

// A Warning names a line that is not honoured, and that has no bearing on the
// host, the account or the route.
type Warning struct {
	Keyword string
	// Text starts with the file and line. It is the same for every host, and
	// holds no value, since values can be secret.
	Text string
}

// Warnings lists the lines for this host that a user might expect to work. openSSH says that ssh logs in.
func (s *Settings) Warnings(openSSH bool) (warnings []Warning) {
	for i, line := range s.lines {
		entry := unsupported[line.keyword]
		w := Warning{line.keyword, fmt.Sprintf("%s: %s is not supported: %s", line.place(), line.name, entry.instead)}
		if slices.Contains(honouredBySSH, line.keyword) {
			if openSSH {
				continue
			}
			w.Text += " (--openssh honours it)"
		}
		// A final pass applies a line again.
		if entry.instead != "" && line.isOn() && !line.waived && s.matters(line, s.lines[i+1:]) && !slices.Contains(warnings, w) {
			warnings = append(warnings, w)
		}
	}
	return warnings
}

// isOn reports whether an unsupported line asks for anything.
func (s setting) isOn() bool {
	return len(s.values) > 0 && !strings.EqualFold(s.values[0], unsupported[s.keyword].off)
}

// refuse is the error for a line that castoff can neither follow nor pass over.
// cures come before the one that always works.
func (s setting) refuse(text, cures string) error {
	switch {
	case s.waived:
		return nil
	case s.where == "":
		cures += "to go without it, remove " + s.name + " from the inventory's ssh options"
	default:
		cures += fmt.Sprintf("to go without it, add the line %q above %s", waiver, s.where)
	}
	return fault.Hintf(cures, "%s: %s", s.place(), text)
}

// CheckKeywords refuses unknown keywords, whichever hosts they are under, as ssh
// does. One may be a misspelt User, ProxyJump or Host.
func (s *Settings) CheckKeywords() error {
	excused := strings.Split(strings.ToLower(s.Get("ignoreunknown")), ",")
	var errs []error
	for _, line := range slices.Concat(s.unknown, s.config.unknown) {
		if !MatchList(excused, line.keyword) {
			errs = append(errs, line.refuse(fmt.Sprintf("%.40q is not a keyword that castoff knows", line.name), "check its spelling; if ssh knows it, add --openssh; "))
		}
	}
	return fault.Join(errs...)
}

// CheckInterface refuses a BindInterface that would choose a direct connection's route.
func (s *Settings) CheckInterface() error {
	line := s.line("bindinterface")
	if !line.isOn() || s.Get("bindaddress") != "" {
		return nil
	}
	return line.refuse(line.name+" is not supported, so the connection could take another route", "give the interface's address as BindAddress, or add --openssh; ")
}

// CheckRemoteCommand refuses a RemoteCommand that may take ssh to another account
// or machine than the login's. If the user has chosen the account, only the machine matters.
func (s *Settings) CheckRemoteCommand(accountChosen bool) error {
	line := s.line("remotecommand")
	if !line.isOn() {
		return nil
	}
	switch account, understood := accountAfter(line.values[0]); {
	case !understood:
		return line.refuse(line.name+" may lead to another account or machine, and castoff cannot run it", "")
	case account != "" && !accountChosen:
		return line.refuse(fmt.Sprintf("%s changes to the account %q, and castoff cannot run it", line.name, account),
			"add "+shellquote.Join("--as", account)+" for that account, or --sudo=false for the login's own; ")
	}
	return nil
}

// AsksAboutKeys names a line under which ssh would not take a new host's key
// unseen, or is "". castoff cannot make the other checks, so it does what ssh
// does when they find nothing.
func (s *Settings) AsksAboutKeys() string {
	for _, keyword := range []string{"stricthostkeychecking", "verifyhostkeydns", "gssapikeyexchange", "checkhostip"} {
		if line := s.line(keyword); line.isOn() {
			return line.place() + " has " + line.name + " " + line.values[0]
		}
	}
	return ""
}

// Blame lays err, unless it is nil, to the line that set a keyword.
func (s *Settings) Blame(keyword string, err error) error {
	if line := s.line(keyword); err != nil && line.name != "" {
		return fmt.Errorf("%s: %s: %w", line.place(), line.name, err)
	}
	return err
}

// terminalVariables describe the user's terminal and language, and not the job.
// Stock files send them.
var terminalVariables = []string{"LANG", "LANGUAGE", "LC_*", "XMODIFIERS", "TERM", "TERM_PROGRAM*", "COLORTERM", "NO_COLOR"}

// matters reports whether ssh would do anything for an unsupported line.
func (s *Settings) matters(line setting, later []setting) bool {
	switch line.keyword {
	case "localcommand":
		return s.Get("permitlocalcommand") == "yes"
	case "remoteforward", "tunnel":
		return s.Get("clearallforwardings") != "yes"
	case "setenv":
		return slices.ContainsFunc(line.values, func(entry string) bool {
			name, _, valid := strings.Cut(entry, "=")
			return !valid || !MatchList(terminalVariables, name)
		})
	case "sendenv":
		return slices.ContainsFunc(line.values, func(pattern string) bool {
			return !MatchList(terminalVariables, pattern) && !withdrawn(pattern, later) && slices.ContainsFunc(os.Environ(), func(entry string) bool {
				name, _, _ := strings.Cut(entry, "=")
				return match(pattern, name) && !MatchList(terminalVariables, name)
			})
		})
	}
	return true
}

// withdrawn reports whether one of the lines is a SendEnv that takes a pattern back.
func withdrawn(pattern string, lines []setting) bool {
	return slices.ContainsFunc(lines, func(line setting) bool {
		return line.keyword == "sendenv" && slices.ContainsFunc(line.values, func(value string) bool {
			return value != "" && value[0] == '-' && match(value[1:], pattern)
		})
	})
}
