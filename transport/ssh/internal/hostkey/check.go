package hostkey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	gossh "golang.org/x/crypto/ssh"

	"github.com/castoff-cli/castoff/internal/fault"
	"github.com/castoff-cli/castoff/transport"
	"github.com/castoff-cli/castoff/transport/ssh/internal/algorithm"
	"github.com/castoff-cli/castoff/transport/ssh/internal/sshconfig"
)

// A Check decides about one host's key, for one dial.
type Check struct {
	host       *Host
	name       string       // as known_hosts spells it
	entries    []*hostEntry // for that name
	recorded   []*hostEntry // those of them that are from files
	portless   []*hostEntry // for the name alone: as with ssh, they can only vouch
	writable   *knownHosts  // where a new key goes, if anywhere
	algorithms []string
	seen       []string        // keys that matched no pin
	unpinned   gossh.PublicKey // the last of them, until another is asked for
	suspect    bool
	// newKey is the host's key while it is unknown and no policy says what to do. A
	// login by key records it. Anything that the user would type must wait for consent.
	newKey gossh.PublicKey
}

// NewCheck reads the known hosts. algorithms are those that the client allows for host keys.
func (h *Host) NewCheck(algorithms []string) (*Check, error) {
	c := &Check{host: h, name: h.keyName(), algorithms: slices.Clone(algorithms)}
	if h.settings.Port() != 22 && h.settings.Get("hostkeyalias") == "" {
		c.name = fmt.Sprintf("[%s]:%d", c.name, h.settings.Port())
	}
	user, system := h.userFiles, h.systemFiles
	var files []*knownHosts
	for i, path := range slices.Concat(user, system) {
		if path == "/dev/null" || strings.EqualFold(path, os.DevNull) {
			continue
		}
		file, err := h.store.knownHostsFile(path)
		if i >= len(user) && errors.Is(err, fs.ErrPermission) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if i == 0 && len(user) > 0 {
			c.writable = file
		}
		files, c.entries = append(files, file), append(c.entries, file.lookup(c.name)...)
	}
	if given := h.store.memoryHosts; given != nil {
		files, c.entries, c.writable = append(files, given), append(c.entries, given.lookup(c.name)...), cmp.Or(c.writable, given)
	}
	if c.name != h.keyName() && len(withMarker(c.entries, "")) == 0 {
		for _, file := range files {
			c.portless = append(c.portless, file.lookup(h.keyName())...)
		}
	}
	c.recorded = c.entries
	return c, nil
}

// ChooseAlgorithms puts first those that can be checked, since the host picks the first that it has.
func (c *Check) ChooseAlgorithms(ctx context.Context) error {
	if err := c.askCommand(ctx, nil); err != nil {
		return err
	}
	slices.SortStableFunc(c.algorithms, func(a, b string) int { return c.rank(a) - c.rank(b) })
	return nil
}

func (c *Check) marked(marker string) []*hostEntry {
	return withMarker(slices.Concat(c.entries, c.portless), marker)
}

func (c *Check) rank(algorithm string) int {
	certified := strings.Contains(algorithm, "-cert-")
	switch {
	case c.pinned():
	case certified && len(c.marked("@cert-authority")) > 0:
		return 0
	case !certified && slices.ContainsFunc(c.marked(""), func(e *hostEntry) bool { return uses(algorithm, e.key.Type()) }):
		return 1
	}
	return 2
}

// uses reports whether the named algorithm signs with a type of key, certified or not.
func uses(name, keyType string) bool {
	keyType, _, _ = strings.Cut(keyType, "-cert-")
	return strings.HasPrefix(name, keyType) || algorithm.IsRSA(name) && algorithm.IsRSA(keyType)
}

// Algorithms lists those that are left to ask for.
func (c *Check) Algorithms() []string { return slices.Clone(c.algorithms) }

// Suspect reports whether StrictHostKeyChecking let a changed key through.
// As with ssh, such a host is sent no password.
func (c *Check) Suspect() bool { return c.suspect }

// Withdraw stops asking for a type of key, and reports whether any is left.
func (c *Check) Withdraw(keyType string) bool {
	before := len(c.algorithms)
	c.algorithms = slices.DeleteFunc(c.algorithms, func(algorithm string) bool { return uses(algorithm, keyType) })
	return len(c.algorithms) > 0 && len(c.algorithms) < before
}

func (c *Check) pinned() bool { return len(c.host.store.pins) > 0 && !c.host.isBastion }

func describe(key gossh.PublicKey) string { return key.Type() + " " + gossh.FingerprintSHA256(key) }

func refusal(hint, format string, args ...any) *transport.DialError {
	return &transport.DialError{Step: Step, Err: fmt.Errorf(format, args...), Hint: hint, Permanent: true}
}

func wrongKey(hint, format string, args ...any) *transport.DialError {
	return refusal(hint, "%w", &fault.Error{Text: fmt.Sprintf(format, args...), Cause: ErrWrong})
}

// TryOtherKey reports whether the last key matched no pin, and the host may have another that does.
func (c *Check) TryOtherKey() bool {
	key := c.unpinned
	c.unpinned = nil
	return key != nil && c.Withdraw(key.Type())
}

// PinError is nil unless the host has shown keys that match no pin.
func (c *Check) PinError() *transport.DialError {
	if len(c.seen) == 0 {
		return nil
	}
	return wrongKey("compare with ssh-keygen -lf on the host's own console",
		"the host has %s, which is not the pinned %s", strings.Join(c.seen, " and "), strings.Join(c.host.store.pins, " or "))
}

// Verify refuses a key, accepts it, or leaves it as [Check.NewKey].
func (c *Check) Verify(ctx context.Context, offered gossh.PublicKey) error {
	h, key := c.host, algorithm.Bare(offered)
	c.newKey = nil
	if err := algorithm.CheckSize(h.settings, key); err != nil {
		return refusal("give the host a new key, or lower RequiredRSASize for it", "%s is too short: %w", describe(key), err)
	}
	if err := c.askCommand(ctx, offered); err != nil {
		return err
	}
	if err := c.checkRevoked(offered); err != nil {
		return err
	}
	if c.pinned() {
		if slices.Contains(h.store.pins, gossh.FingerprintSHA256(key)) {
			return nil
		}
		c.seen, c.unpinned = append(c.seen, describe(key)), offered
		return c.PinError()
	}
	if slices.ContainsFunc(c.marked(""), func(e *hostEntry) bool { return c.vouches(e, key) }) {
		return nil
	}
	if h.policy() == off {
		c.suspect = h.store.options.HostKeyPolicy == "" && len(withMarker(c.entries, "")) > 0
		return nil
	}
	if certificate, ok := offered.(*gossh.Certificate); ok {
		if authority := withKey(c.marked("@cert-authority"), certificate.SignatureKey); authority != nil {
			return c.checkCertificate(certificate, authority)
		}
	}
	if recorded := withMarker(c.entries, ""); len(recorded) > 0 && withKey(recorded, key) == nil {
		return c.changed(key, recorded)
	}
	switch h.policy() {
	case strict:
		return c.Unknown(key, "and the policy is strict")
	case acceptNew:
		return c.record(key)
	}
	c.newKey = key
	return nil
}

func (c *Check) checkCertificate(certificate *gossh.Certificate, authority *hostEntry) error {
	// As with ssh, a host certificate may name hosts by pattern.
	principal := c.host.keyName()
	for _, pattern := range certificate.ValidPrincipals {
		if sshconfig.MatchList([]string{pattern}, c.host.keyName()) {
			principal = pattern
		}
	}
	err := new(gossh.CertChecker).CheckCert(principal, certificate)
	if format := certificate.Signature.Format; !algorithm.Allows(c.host.settings, "casignaturealgorithms", format) {
		err = fmt.Errorf("it is signed with %.40q, which ssh_config's CASignatureAlgorithms leaves out", format)
	}
	if certificate.CertType != gossh.HostCert {
		err = errors.New("it is a user's certificate")
	}
	if err != nil {
		return refusal("renew the host's certificate, or connect by a name that it lists",
			"the host's certificate from the authority at %v is not valid: %w", authority, err)
	}
	return nil
}

func (c *Check) changed(key gossh.PublicKey, recorded []*hostEntry) error {
	old := recorded[max(0, slices.IndexFunc(recorded, func(e *hostEntry) bool { return e.key.Type() == key.Type() }))]
	cure := "run " + shellquote.Join("ssh-keygen", "-f", old.path, "-R", c.name)
	switch old.path {
	case knownHostsCommand:
		cure = "update the source that the command reads"
	case knownHostsData:
		cure = "give its new key in " + knownHostsData
	}
	return wrongKey("someone may be intercepting the connection; if the host was rebuilt, "+cure,
		"the key of %s has changed: the host has %s, but %v has %s", c.name, describe(key), old, describe(old.key))
}
