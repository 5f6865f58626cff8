package sshconfig

import (
	"fmt"
	"strings"
)

// Overrides are settings from outside the files. The first for a keyword wins.
type Overrides struct {
	// File is the configuration that -F named.
	File string

	settings []setting
}

// Set adds a value, unless it is empty, for a keyword in lower case.
func (o *Overrides) Set(keyword, value string) error {
	if value == "" {
		return nil
	}
	if check := keywords[keyword]; check != nil {
		var err error
		if value, err = check(value); err != nil {
			return fmt.Errorf("the %s %w", keyword, err)
		}
	}
	o.settings = append(o.settings, setting{keyword, []string{value}})
	return nil
}

// AddArgs adds the options of an ssh command line. It passes over those that
// only concern an interactive session or a forwarding.
func (o *Overrides) AddArgs(args []string) error {
	const withValue, alone = "BbcDEeFIiJLlmOoPpQRSWw", "46AaCfGgKkMNnqsTtVvXxYy"
	for ; len(args) > 0; args = args[1:] {
		letters, isOption := strings.CutPrefix(args[0], "-")
		if !isOption || letters == "" {
			return fmt.Errorf("%q is not an option of ssh", args[0])
		}
		for letters != "" {
			letter, value := letters[:1], ""
			letters = letters[1:]
			switch {
			case strings.Contains(alone, letter):
			case !strings.Contains(withValue, letter):
				return fmt.Errorf("%q is not an option of ssh", args[0])
			case letters != "":
				value, letters = letters, ""
			case len(args) == 1:
				return fmt.Errorf("ssh option -%s needs a value", letter)
			default:
				args = args[1:]
				value = args[0]
			}
			if err := o.addOption(letter, value); err != nil {
				return fmt.Errorf("ssh option -%s: %w", letter, err)
			}
		}
	}
	return nil
}

var optionKeywords = map[string]string{
	"J": "proxyjump", "i": "identityfile", "l": "user", "p": "port",
	"b": "bindaddress", "c": "ciphers", "m": "macs", "P": "tag",
}

func (o *Overrides) addOption(letter, value string) error {
	switch letter {
	case "F":
		o.File = value
	case "4":
		return o.Set("addressfamily", "inet")
	case "6":
		return o.Set("addressfamily", "inet6")
	case "o":
		s, err := parseLine(value)
		if s.keyword == "host" || s.keyword == "match" || s.keyword == "include" {
			return fmt.Errorf("%s belongs in a file", s.keyword)
		}
		if s.keyword != "" {
			o.settings = append(o.settings, s)
		}
		return err
	}
	if keyword, ok := optionKeywords[letter]; ok {
		return o.Set(keyword, value)
	}
	return nil
}

// String spells a setting as a line of ssh_config.
func (s setting) String() string {
	if s.keyword == "proxycommand" || s.keyword == "proxyjump" {
		return s.keyword + " " + s.values[0] // ssh takes these lines as they stand
	}
	line := s.keyword
	for _, value := range s.values {
		line += ` "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value) + `"`
	}
	return line
}
