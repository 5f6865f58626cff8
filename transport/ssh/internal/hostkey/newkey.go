package hostkey

import (
	"strings"
	"sync"

	gossh "golang.org/x/crypto/ssh"

	"github.com/castoff-cli/castoff/transport"
	"github.com/castoff-cli/castoff/transport/ssh/internal/algorithm"
	"github.com/castoff-cli/castoff/transport/ssh/internal/sshconfig"
)

// firstSeen has the keys that this process has recorded, and for each whether the
// user agreed. Any server can accept a login by key, so one that was recorded
// only for that reason still earns no password.
var firstSeen sync.Map // sighting to bool

type sighting struct{ file, host, key string }

func (c *Check) sighting(file string, key gossh.PublicKey) sighting {
	return sighting{file, c.host.keyName(), gossh.FingerprintSHA256(key)}
}

// vouches reports whether an entry makes a key a known one.
func (c *Check) vouches(entry *hostEntry, key gossh.PublicKey) bool {
	agreed, seen := firstSeen.Load(c.sighting(entry.path, key))
	return algorithm.SameKey(entry.key, key) && (!seen || agreed.(bool) || c.host.policy() != "")
}

// NewKey returns the host's name in known_hosts, and its key while that awaits [Check.Accept].
func (c *Check) NewKey() (name string, key gossh.PublicKey) { return c.name, c.newKey }

// Accept records the new key, if there is one. agreed says that the user has seen it.
func (c *Check) Accept(agreed bool) error {
	key := c.newKey
	if c.newKey = nil; key == nil || c.writable == nil {
		return nil
	}
	if id := c.sighting(c.writable.path, key); agreed {
		firstSeen.Store(id, true)
	} else {
		firstSeen.LoadOrStore(id, false)
	}
	return c.record(key)
}

// Unknown is the refusal of a key that nothing vouches for.
func (c *Check) Unknown(key gossh.PublicKey, why string) *transport.DialError {
	hint := "if that is its key, add --host-key-policy accept-new"
	if !c.host.isBastion {
		hint += ", or pin it with --host-key " + gossh.FingerprintSHA256(key)
	}
	return refusal(hint, "%s is not a known host, %s; its key is %s", c.name, why, describe(key))
}

func (c *Check) record(key gossh.PublicKey) error {
	h := c.host
	if c.writable == nil || h.store.options.RecordNoKeys {
		return nil
	}
	// Such a name would be read back as a pattern, a list or a marker.
	if sshconfig.IsPattern(c.name) || strings.ContainsAny(c.name, ", \t\r\n#@|") {
		return refusal("set HostKeyAlias in ssh_config, or pin the key with --host-key", "%q cannot be recorded as a known host", c.name)
	}
	rivals, err := c.writable.record(c.name, key, h.settings.Get("hashknownhosts") == "yes")
	switch {
	case len(rivals) > 0 && withKey(rivals, key) == nil:
		return c.changed(key, rivals)
	case err != nil:
		h.store.report.Logf("%s: accepted the new host key %s, but could not record it: %v", h.name, describe(key), err)
	case len(rivals) == 0:
		h.store.report.Logf("%s: recorded the new host key %s in %s", h.name, describe(key), c.writable.path)
	}
	return nil
}
