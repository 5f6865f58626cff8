package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// sshArgs is what the ssh arguments in a host's variables say.
type sshArgs struct {
	options      []string
	config, user string
	port         int
}

var booleans = map[string]string{
	"true": "yes", "yes": "yes", "on": "yes", "1": "yes", "y": "yes", "t": "yes",
	"false": "no", "no": "no", "off": "no", "0": "no", "n": "no", "f": "no",
}

// keywordOfFlag holds the flags of ssh that stand for an option.
var keywordOfFlag = map[byte]string{'J': "ProxyJump", 'i': "IdentityFile", 'p': "Port", 'l': "User"}

func (r *resolver) ssh(h *Host) {
	h.Transport = SSH
	if len(r.vars) == 0 {
		return
	}
	h.Password = Secret(r.get(SettingPassword, "ansible_password", "ansible_ssh_pass", "ansible_ssh_password").text)
	h.KeyFile = r.path(SettingKey, "ansible_private_key_file", "ansible_ssh_private_key_file")
	h.OS = r.choice(SettingOS, shells, "sh, csh, fish, powershell or cmd", "ansible_shell_type")

	// In the order of Ansible's command line, since the first value wins.
	sources := [4]variable{
		r.get(SettingSSHOptions, "ansible_ssh_args"),
		{},
		r.get(SettingSSHOptions, "ansible_ssh_common_args"),
		r.get(SettingSSHOptions, "ansible_ssh_extra_args"),
	}
	if r.choice(SettingSSHOptions, booleans, "true or false", "ansible_host_key_checking", "ansible_ssh_host_key_checking") == "no" {
		sources[1].text = "-o StrictHostKeyChecking=no"
	}
	key := [4]string{sources[0].text, sources[1].text, sources[2].text, sources[3].text}
	args, found := r.sshArgs[key]
	if !found {
		for _, v := range sources {
			if err := args.parse(v.text); err != nil {
				r.fail(SettingSSHOptions, v, err)
				return
			}
		}
		args.options = args.options[:len(args.options):len(args.options)]
		r.sshArgs[key] = args
	}
	h.SSHOptions, h.SSHConfig = args.options, args.config
	h.User, h.Port = cmp.Or(h.User, args.user), cmp.Or(h.Port, args.port)
}

// parse takes what bears on reaching a host, and passes over ssh's other flags.
func (a *sshArgs) parse(text string) error {
	words, err := splitWords(text, false)
	if err != nil {
		return err
	}
	for i := 0; i < len(words); i++ {
		word := words[i]
		if len(word) < 2 || word[0] != '-' {
			return fmt.Errorf("word %d is not one of ssh's flags; check the quotes", i+1)
		}
		// Flags may be run together, up to the first that takes a value.
		at := strings.IndexAny(word, "BDEFIJLOPQRSWbceilmopw")
		if at < 0 {
			continue
		}
		value := word[at+1:]
		if value == "" {
			if i++; i == len(words) {
				return fmt.Errorf("-%c lacks its value", word[at])
			}
			value = words[i]
		}
		if err := a.flag(word[at], value); err != nil {
			return err
		}
	}
	return nil
}

func (a *sshArgs) flag(flag byte, value string) (err error) {
	keyword := keywordOfFlag[flag]
	switch {
	case flag == 'F':
		a.config = expandHome(value)
		return nil
	case flag == 'o':
		value = strings.TrimSpace(value)
		end := strings.IndexAny(value, "= \t")
		if end <= 0 {
			return errors.New("-o takes KEYWORD=VALUE")
		}
		keyword, value = value[:end], strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(value[end:]), "="))
	case flag == 'i' && strings.Contains(value, " "):
		value = `"` + value + `"`
	case keyword == "":
		return nil
	}
	if value == "" || strings.ContainsFunc(keyword+value, func(r rune) bool { return r != '\t' && unicode.IsControl(r) }) {
		return errors.New("an option's value is empty or holds a control character")
	}
	switch strings.ToLower(keyword) {
	case "port":
		var port int
		port, err = parsePort(value)
		a.port = cmp.Or(a.port, port)
	case "user":
		user := strings.Trim(value, `"`)
		a.user, err = cmp.Or(a.user, user), checkUser(user, true)
	default:
		a.options = append(a.options, keyword+"="+value)
	}
	return err
}
