package sshconfig

import (
	"fmt"
	"strings"
)

// Overrides are settings from outside the files. The first for a keyword wins.
type Overrides struct {
	// File is the configuration that -F named.
	File string

	settings, unknown []setting
}

// Set adds a value, unless it is empty, for a keyword in lower case.
func (o *Overrides) Set(keyword, value string) error {
	if value == "" {
		return nil
	}
	if test, _ := lookUp(keyword); test != nil {
		var err error
		if value, err = test(value); err != nil {
			return fmt.Errorf("the %s %w", keyword, err)
		}
	}
	o.settings = append(o.settings, setting{keyword: keyword, name: keyword, values: []string{value}})
	return nil
}

// AddArgs adds the options of an ssh command line. It passes over those that
// stand for a harmless keyword.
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

// flagOptions has the option that each of ssh's flags stands for. One with no value takes the flag's.
var flagOptions = map[string]string{
	"J": "ProxyJump", "i": "IdentityFile", "l": "User", "p": "Port",
	"b": "BindAddress", "c": "Ciphers", "m": "MACs", "P": "Tag",
	"B": "BindInterface", "I": "PKCS11Provider", "R": "RemoteForward",
	"4": "AddressFamily=inet", "6": "AddressFamily=inet6", "A": "ForwardAgent=yes", "a": "ForwardAgent=no",
	"X": "ForwardX11=yes", "Y": "ForwardX11=yes", "x": "ForwardX11=no", "w": "Tunnel=yes", "n": "StdinNull=yes",
	"K": "GSSAPIDelegateCredentials=yes", "k": "GSSAPIDelegateCredentials=no",
	"N": "SessionType=none", "W": "SessionType=none", "s": "SessionType=subsystem",
}

// FlagOption returns the keyword that a flag of ssh stands for, or "", and its value if the flag implies one.
func FlagOption(letter string) (keyword, implied string) {
	keyword, implied, _ = strings.Cut(flagOptions[letter], "=")
	return keyword, implied
}

func (o *Overrides) addOption(letter, value string) error {
	keyword, implied := FlagOption(letter)
	if implied != "" {
		letter, value = "o", keyword+" "+implied
	}
	switch letter {
	case "F":
		o.File = value
	case "o":
		s, err := parseLine(value)
		if s.keyword == "host" || s.keyword == "match" || s.keyword == "include" {
			return fmt.Errorf("%s belongs in a file", s.keyword)
		}
		if s.unknown {
			o.unknown = append(o.unknown, s)
		} else if s.keyword != "" {
			o.settings = append(o.settings, s)
		}
		return err
	}
	if keyword != "" {
		return o.Set(strings.ToLower(keyword), value)
	}
	return nil
}

// String spells a setting as a line of ssh_config.
func (s setting) String() string {
	if wholeLine[s.keyword] || s.keyword == "proxyjump" {
		return s.keyword + " " + s.values[0] // ssh takes these lines as they stand
	}
	line := s.keyword
	for _, value := range s.values {
		line += ` "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value) + `"`
	}
	return line
}
