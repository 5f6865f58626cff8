package ssh

import (
	"fmt"
	"strings"
	"sync"

	gossh "golang.org/x/crypto/ssh"

	"github.com/castoff-cli/castoff/transport"
)

// firstSeen has the keys that this process has recorded, and for each whether the
// user agreed. Any server can accept a login by key, so one that was recorded
// only for that reason still earns no password.
var firstSeen sync.Map // sighting to bool

type sighting struct{ file, host, key string }

func (t *trust) sighting(file string, key gossh.PublicKey) sighting {
	return sighting{file, t.host.keyName(), gossh.FingerprintSHA256(key)}
}

// vouches reports whether an entry makes a key a known one.
func (t *trust) vouches(entry *hostEntry, key gossh.PublicKey) bool {
	agreed, seen := firstSeen.Load(t.sighting(entry.path, key))
	return sameKey(entry.key, key) && (!seen || agreed.(bool) || t.host.policy() != "")
}

// accept records the new key, if there is one.
func (t *trust) accept(agreed bool) error {
	key := t.newKey
	if t.newKey = nil; key == nil || t.writable == nil {
		return nil
	}
	if id := t.sighting(t.writable.path, key); agreed {
		firstSeen.Store(id, true)
	} else {
		firstSeen.LoadOrStore(id, false)
	}
	return t.record(key)
}

// unknownKey is the refusal of a key that nothing vouches for.
func (t *trust) unknownKey(key gossh.PublicKey, why string) *transport.DialError {
	hint := "if that is its key, add --host-key-policy accept-new"
	if !t.host.isBastion {
		hint += ", or pin it with --host-key " + gossh.FingerprintSHA256(key)
	}
	return refusal(hint, "%s is not a known host, %s; its key is %s", t.name, why, describe(key))
}

// confirmKey has the user agree to a new key, if there is one. why goes into the error.
func (a *login) confirmKey(why string) error {
	t, client := a.trust, a.host.client
	if t.newKey == nil {
		return nil
	}
	question := fmt.Sprintf("%s is not a known host. Its key is\n%s\nTrust it? (yes, no, or all for every new host): ", printable(t.name), describe(t.newKey))
	agreed, err := a.ask(question, func(func(string) (string, error)) (any, error) {
		if client.trustsAll.Load() {
			return true, nil
		}
		confirm := client.options.Confirm
		if confirm == nil {
			confirm = client.options.Prompt
		}
		answer, err := confirm(a.ctx, question)
		switch answer = strings.TrimSpace(answer); strings.ToLower(answer) {
		case "all":
			client.trustsAll.Store(true)
			return true, err
		case "yes", "y":
			return true, err
		}
		return answer == gossh.FingerprintSHA256(t.newKey), err
	})
	switch {
	case err != nil:
		return t.unknownKey(t.newKey, fmt.Sprintf("%s (%v)", why, err))
	case !agreed.(bool):
		return t.unknownKey(t.newKey, "and the answer was not yes")
	}
	return t.accept(true)
}
