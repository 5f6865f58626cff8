package ssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	gossh "golang.org/x/crypto/ssh"

	"github.com/castoff-cli/castoff/internal/fault"
	"github.com/castoff-cli/castoff/internal/sshconfig"
	"github.com/castoff-cli/castoff/transport"
)

// hostKeyAlgorithms has RSA last among the plain keys, because Dropbear offers
// it even when it has no such key.
var hostKeyAlgorithms = []string{
	gossh.KeyAlgoED25519, gossh.KeyAlgoECDSA256, gossh.KeyAlgoECDSA384, gossh.KeyAlgoECDSA521,
	gossh.KeyAlgoRSASHA512, gossh.KeyAlgoRSASHA256,
	gossh.CertAlgoED25519v01, gossh.CertAlgoECDSA256v01, gossh.CertAlgoECDSA384v01, gossh.CertAlgoECDSA521v01,
	gossh.CertAlgoRSASHA512v01, gossh.CertAlgoRSASHA256v01,
}

// A trust decides about one host's key, for one dial.
type trust struct {
	host       *Host
	name       string       // as known_hosts spells it
	entries    []*hostEntry // for that name
	recorded   []*hostEntry // those of them that are from files
	portless   []*hostEntry // for the name alone: as with ssh, they can only vouch
	writable   *knownHosts  // where a new key goes, if anywhere
	algorithms []string
	seen       []string // keys that matched no pin
	// suspect is set when StrictHostKeyChecking let a changed key through.
	// As with ssh, such a host is sent no password.
	suspect bool
	// newKey is the host's key while it is unknown and no policy says what to do. A
	// login by key records it. Anything that the user would type must wait for consent.
	newKey gossh.PublicKey
}

// policy is "" unless one was chosen.
func (h *Host) policy() Policy {
	configured := map[string]Policy{"yes": Strict, "no": Off, "off": Off, "accept-new": AcceptNew}[h.settings.Get("stricthostkeychecking")]
	if h.client.memoryHosts != nil && h.client.options.KnownHosts == "" {
		configured = Strict
	}
	return cmp.Or(h.client.options.HostKeyPolicy, configured)
}

// keyName is the host's name in known_hosts and in certificates, without a port.
func (h *Host) keyName() string {
	return strings.ToLower(cmp.Or(h.settings.Get("hostkeyalias"), h.Address()))
}

// knownHostsPaths lists the user's files and the system's.
func (h *Host) knownHostsPaths() (user, system []string, err error) {
	if path := h.client.options.KnownHosts; path != "" {
		return []string{h.client.config.ExpandHome(path)}, nil, nil
	}
	if h.client.memoryHosts != nil {
		return nil, nil, nil
	}
	expand := func(keyword string, templates ...string) (paths []string) {
		if configured := h.settings.All(keyword); configured != nil {
			templates = configured
		}
		for _, template := range templates {
			path, failure := h.settings.Path(template)
			err = cmp.Or(err, h.settings.Blame(keyword, failure))
			// A path keeps its ~ when there is no home.
			if !strings.EqualFold(path, "none") && !strings.HasPrefix(path, "~") {
				paths = append(paths, path)
			}
		}
		return paths
	}
	global := filepath.Join(sshconfig.SystemDir(), "ssh_known_hosts")
	user = expand("userknownhostsfile", "~/.ssh/known_hosts", "~/.ssh/known_hosts2")
	system = expand("globalknownhostsfile", global, global+"2")
	return user, system, err
}

// readTrust finds the files that say which keys are the host's.
func (h *Host) readTrust() (err error) {
	h.userFiles, h.systemFiles, err = h.knownHostsPaths()
	return errors.Join(err, h.settings.Blame("revokedhostkeys", h.readRevoked()))
}

func (h *Host) newTrust() (*trust, error) {
	t := &trust{host: h, name: h.keyName()}
	if h.Port() != 22 && h.settings.Get("hostkeyalias") == "" {
		t.name = fmt.Sprintf("[%s]:%d", t.name, h.Port())
	}
	user, system := h.userFiles, h.systemFiles
	var files []*knownHosts
	for i, path := range slices.Concat(user, system) {
		if path == "/dev/null" || strings.EqualFold(path, os.DevNull) {
			continue
		}
		file, err := h.client.knownHostsFile(path)
		if i >= len(user) && errors.Is(err, fs.ErrPermission) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if i == 0 && len(user) > 0 {
			t.writable = file
		}
		files, t.entries = append(files, file), append(t.entries, file.lookup(t.name)...)
	}
	if given := h.client.memoryHosts; given != nil {
		files, t.entries, t.writable = append(files, given), append(t.entries, given.lookup(t.name)...), cmp.Or(t.writable, given)
	}
	if t.name != h.keyName() && len(withMarker(t.entries, "")) == 0 {
		for _, file := range files {
			t.portless = append(t.portless, file.lookup(h.keyName())...)
		}
	}
	t.algorithms = h.hostKeyAlgorithms
	t.recorded = t.entries
	return t, nil
}

// chooseAlgorithms puts first those that can be checked, since the host picks the first that it has.
func (t *trust) chooseAlgorithms(ctx context.Context) error {
	if err := t.askCommand(ctx, nil); err != nil {
		return err
	}
	t.algorithms = slices.Clone(t.algorithms)
	slices.SortStableFunc(t.algorithms, func(a, b string) int { return t.rank(a) - t.rank(b) })
	return nil
}

func (t *trust) marked(marker string) []*hostEntry {
	return withMarker(slices.Concat(t.entries, t.portless), marker)
}

func (t *trust) rank(algorithm string) int {
	certified := strings.Contains(algorithm, "-cert-")
	switch {
	case t.pinned():
	case certified && len(t.marked("@cert-authority")) > 0:
		return 0
	case !certified && slices.ContainsFunc(t.marked(""), func(e *hostEntry) bool { return uses(algorithm, e.key.Type()) }):
		return 1
	}
	return 2
}

// uses reports whether an algorithm signs with a type of key, certified or not.
func uses(algorithm, keyType string) bool {
	keyType, _, _ = strings.Cut(keyType, "-cert-")
	return strings.HasPrefix(algorithm, keyType) || isRSA(algorithm) && isRSA(keyType)
}

// withdraw stops asking for a type of key, and reports whether any is left.
func (t *trust) withdraw(keyType string) bool {
	before := len(t.algorithms)
	t.algorithms = slices.DeleteFunc(t.algorithms, func(algorithm string) bool { return uses(algorithm, keyType) })
	return len(t.algorithms) > 0 && len(t.algorithms) < before
}

func (t *trust) pinned() bool { return len(t.host.client.pins) > 0 && !t.host.isBastion }

func describe(key gossh.PublicKey) string { return key.Type() + " " + gossh.FingerprintSHA256(key) }

func refusal(hint, format string, args ...any) *transport.DialError {
	return &transport.DialError{Step: stepHostKey, Err: fmt.Errorf(format, args...), Hint: hint, Permanent: true}
}

func wrongKey(hint, format string, args ...any) *transport.DialError {
	return refusal(hint, "%w", &fault.Error{Text: fmt.Sprintf(format, args...), Cause: ErrWrongHostKey})
}

func (t *trust) pinError() *transport.DialError {
	return wrongKey("compare with ssh-keygen -lf on the host's own console",
		"the host has %s, which is not the pinned %s", strings.Join(t.seen, " and "), strings.Join(t.host.client.pins, " or "))
}

func (t *trust) check(ctx context.Context, offered gossh.PublicKey) error {
	h, key := t.host, bare(offered)
	t.newKey = nil
	if err := h.checkSize(key); err != nil {
		return refusal("give the host a new key, or lower RequiredRSASize for it", "%s is too short: %w", describe(key), err)
	}
	if err := t.askCommand(ctx, offered); err != nil {
		return err
	}
	if err := t.checkRevoked(offered); err != nil {
		return err
	}
	if t.pinned() {
		if slices.Contains(h.client.pins, gossh.FingerprintSHA256(key)) {
			return nil
		}
		t.seen = append(t.seen, describe(key))
		return t.pinError()
	}
	if slices.ContainsFunc(t.marked(""), func(e *hostEntry) bool { return t.vouches(e, key) }) {
		return nil
	}
	if h.policy() == Off {
		t.suspect = h.client.options.HostKeyPolicy == "" && len(withMarker(t.entries, "")) > 0
		return nil
	}
	if certificate, ok := offered.(*gossh.Certificate); ok {
		if authority := withKey(t.marked("@cert-authority"), certificate.SignatureKey); authority != nil {
			return t.checkCertificate(certificate, authority)
		}
	}
	if recorded := withMarker(t.entries, ""); len(recorded) > 0 && withKey(recorded, key) == nil {
		return t.changed(key, recorded)
	}
	switch h.policy() {
	case Strict:
		return t.unknownKey(key, "and the policy is strict")
	case AcceptNew:
		return t.record(key)
	}
	t.newKey = key
	return nil
}

func (t *trust) checkCertificate(certificate *gossh.Certificate, authority *hostEntry) error {
	// As with ssh, a host certificate may name hosts by pattern.
	principal := t.host.keyName()
	for _, pattern := range certificate.ValidPrincipals {
		if sshconfig.MatchList([]string{pattern}, t.host.keyName()) {
			principal = pattern
		}
	}
	err := new(gossh.CertChecker).CheckCert(principal, certificate)
	if algorithm := certificate.Signature.Format; !t.host.allows("casignaturealgorithms", algorithm) {
		err = fmt.Errorf("it is signed with %.40q, which ssh_config's CASignatureAlgorithms leaves out", algorithm)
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

func (t *trust) changed(key gossh.PublicKey, recorded []*hostEntry) error {
	old := recorded[max(0, slices.IndexFunc(recorded, func(e *hostEntry) bool { return e.key.Type() == key.Type() }))]
	cure := "run " + shellquote.Join("ssh-keygen", "-f", old.path, "-R", t.name)
	switch old.path {
	case knownHostsCommand:
		cure = "update the source that the command reads"
	case knownHostsData:
		cure = "give its new key in " + knownHostsData
	}
	return wrongKey("someone may be intercepting the connection; if the host was rebuilt, "+cure,
		"the key of %s has changed: the host has %s, but %v has %s", t.name, describe(key), old, describe(old.key))
}

func (t *trust) record(key gossh.PublicKey) error {
	h := t.host
	if t.writable == nil {
		return nil
	}
	// Such a name would be read back as a pattern, a list or a marker.
	if sshconfig.IsPattern(t.name) || strings.ContainsAny(t.name, ", \t\r\n#@|") {
		return refusal("set HostKeyAlias in ssh_config, or pin the key with --host-key", "%q cannot be recorded as a known host", t.name)
	}
	rivals, err := t.writable.record(t.name, key, h.settings.Get("hashknownhosts") == "yes")
	switch {
	case len(rivals) > 0 && withKey(rivals, key) == nil:
		return t.changed(key, rivals)
	case err != nil:
		h.client.logf("%s: accepted the new host key %s, but could not record it: %v", h.name, describe(key), err)
	case len(rivals) == 0:
		h.client.logf("%s: recorded the new host key %s in %s", h.name, describe(key), t.writable.path)
	}
	return nil
}
