package ssh

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	gossh "golang.org/x/crypto/ssh"

	"github.com/castoff-cli/castoff/internal/sshconfig"
)

const (
	defaultConnectTimeout = 15 * time.Second
	defaultDeadAfter      = 15 * time.Second
)

// A Host is a resolved target. It is a [transport.Dialer], whose connections
// are also [transport.Uploader]s.
type Host struct {
	client   *Client
	name     string
	settings *sshconfig.Settings
	password string
	keys     []*keyFile // those of the target

	isBastion    bool
	via          *bastion
	proxyCommand string
}

// Host resolves a target, and reads the keys that it names. It connects to
// nothing. It starts a process only where ssh_config has Match exec, or
// something else that docs/ssh.md lists.
func (c *Client) Host(target Target) (*Host, error) {
	return c.resolve(target, c.config, nil, 0)
}

// Address is the name or address that is dialled, without the port.
func (h *Host) Address() string { return h.settings.HostName() }

// Port is the port that is dialled.
func (h *Host) Port() int { return h.settings.Port() }

// User is the name that logs in.
func (h *Host) User() string { return h.settings.User() }

func (h *Host) hostPort() string { return net.JoinHostPort(h.Address(), strconv.Itoa(h.Port())) }

// resolve resolves a host, or with a depth above 0, a bastion. One that is
// reached through via takes no route from ssh_config.
func (c *Client) resolve(target Target, config *sshconfig.Config, via *bastion, depth int) (*Host, error) {
	name := target.Host
	if strings.HasPrefix(name, "[") && strings.HasSuffix(name, "]") {
		name = name[1 : len(name)-1]
	}
	if name == "" || name[0] == '-' || strings.ContainsFunc(name, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
		return nil, fmt.Errorf("%q is not a host name", target.Host)
	}
	if strings.ContainsFunc(target.User, unicode.IsControl) {
		return nil, fmt.Errorf("%q is not a user name", target.User)
	}
	var overrides sshconfig.Overrides
	port := ""
	if target.Port != 0 {
		port = strconv.Itoa(target.Port)
	}
	err := errors.Join(overrides.Set("user", target.User), overrides.Set("port", port),
		overrides.Set("proxyjump", target.Jump), overrides.AddArgs(target.Args))
	if err != nil {
		return nil, err
	}
	if file := overrides.File; file != "" && c.options.ConfigFile == "" {
		if config, err = c.configs.get(file, func() (*sshconfig.Config, error) { return sshconfig.Load(file) }); err != nil {
			return nil, err
		}
	}
	h := &Host{client: c, name: name, password: cmp.Or(target.Password, c.options.Password), isBastion: depth > 0, via: via}
	if h.settings, err = config.Resolve(name, overrides); err != nil {
		return nil, err
	}
	if h.keys, err = c.namedKeys(target.Keys); err != nil {
		return nil, err
	}
	if via == nil {
		if err := h.route(config, depth); err != nil {
			return nil, err
		}
	}
	return h, nil
}

func (h *Host) route(config *sshconfig.Config, depth int) (err error) {
	if command := h.setting("proxycommand"); command != "" {
		if h.settings.Get("proxyusefdpass") == "yes" {
			return errors.New("ssh_config has ProxyUseFdpass, which is not supported: use a ProxyCommand that relays the bytes")
		}
		if h.proxyCommand, err = h.settings.Command(command); err != nil {
			return fmt.Errorf("in ProxyCommand: %w", err)
		}
	}
	if jump := h.setting("proxyjump"); jump != "" {
		if jump, err = h.settings.Command(jump); err != nil {
			return fmt.Errorf("in ProxyJump: %w", err)
		}
		h.via, err = h.client.chain(jump, config, depth)
	}
	return err
}

// setting returns a value that "none" turns off.
func (h *Host) setting(keyword string) string {
	if value := h.settings.Get(keyword); !strings.EqualFold(value, "none") {
		return value
	}
	return ""
}

func (h *Host) connectTimeout() time.Duration {
	configured := time.Duration(h.settings.Int("connecttimeout")) * time.Second
	return cmp.Or(h.client.options.ConnectTimeout, configured, defaultConnectTimeout)
}

// keepalive says after how long a silent link is dead, and into how many
// periods to divide that time. An idle link carries a keepalive every second one.
func (h *Host) keepalive() (deadAfter time.Duration, periods int) {
	if h.client.options.DeadAfter != 0 {
		return h.client.options.DeadAfter, 6
	}
	count := min(cmp.Or(h.settings.Int("serveralivecountmax"), 3), 10_000)
	interval := cmp.Or(time.Duration(h.settings.Int("serveraliveinterval"))*time.Second, defaultDeadAfter/3)
	return min(interval, 24*time.Hour) * time.Duration(count), max(6, 2*count)
}

// algorithms applies a list from ssh_config, with its +, - or ^, to defaults.
// Names that are not among the defaults or the others are passed over.
func (h *Host) algorithms(keyword string, defaults, others []string) ([]string, error) {
	list := h.settings.Get(keyword)
	if list == "" {
		return defaults, nil
	}
	var named, rest []string
	for pattern := range strings.SplitSeq(strings.TrimLeft(list, "+-^"), ",") {
		for _, name := range slices.Concat(defaults, others) {
			if sshconfig.MatchList([]string{pattern}, name) && !slices.Contains(named, name) {
				named = append(named, name)
			}
		}
	}
	for _, name := range defaults {
		if !slices.Contains(named, name) {
			rest = append(rest, name)
		}
	}
	switch list[0] {
	case '+':
		named = slices.Concat(defaults, slices.DeleteFunc(named, func(name string) bool { return slices.Contains(defaults, name) }))
	case '-':
		named = rest
	case '^':
		named = append(named, rest...)
	}
	if len(named) == 0 {
		return nil, fmt.Errorf("ssh_config's %s leaves no algorithm that castoff has: %s", keyword, strings.Join(defaults, ","))
	}
	return named, nil
}

// The library orders these by cost, but for the post-quantum key exchange, which is first.
var secure, legacy = gossh.SupportedAlgorithms(), gossh.InsecureAlgorithms()

func (h *Host) ciphers() (config gossh.Config, err error) {
	var errs [3]error
	config.KeyExchanges, errs[0] = h.algorithms("kexalgorithms", secure.KeyExchanges, slices.Concat(legacy.KeyExchanges, []string{"curve25519-sha256@libssh.org"}))
	config.Ciphers, errs[1] = h.algorithms("ciphers", secure.Ciphers, legacy.Ciphers)
	config.MACs, errs[2] = h.algorithms("macs", secure.MACs, legacy.MACs)
	return config, errors.Join(errs[:]...)
}
