package ssh

import (
	"bytes"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	gossh "golang.org/x/crypto/ssh"
)

// defaultKeys are tried where no key is named, cheapest first.
var defaultKeys = []string{"~/.ssh/id_ed25519", "~/.ssh/id_ecdsa", "~/.ssh/id_rsa", "~/.ssh/id_ed25519_sk", "~/.ssh/id_ecdsa_sk"}

// A keyFile is a parsed key. With neither signer nor locked, only its public
// half is of use, to pick a key from the agent.
type keyFile struct {
	path   string
	public gossh.PublicKey
	signer gossh.Signer
	locked []byte // the file, if it needs a passphrase
	// A key in memory has a label for its path, and brings its own certificate.
	inMemory    bool
	certificate gossh.PublicKey
}

func (c *Client) keyFile(path string) (*keyFile, error) {
	return c.keys.get(path, func() (*keyFile, error) { return readKey(path) })
}

var errKeyText = errors.New("a key must be given as the name of its file, not as its text")

// readKeys passes over a file that cannot be read, as ssh does: an inventory
// may name one that exists only on a colleague's machine.
func (h *Host) readKeys(paths []string, from string) error {
	for _, path := range paths {
		keys, err := h.client.namedKeys([]string{path})
		if errors.Is(err, errKeyText) {
			return err
		}
		if h.keys = append(h.keys, keys...); err != nil {
			if from != "" {
				err = fmt.Errorf("%s: %w", from, err)
			}
			h.unread = append(h.unread, err)
			h.client.warnf("key", "%v; trying the other ways to log in", err)
		}
	}
	return nil
}

func (c *Client) namedKeys(paths []string) (keys []*keyFile, err error) {
	for _, path := range paths {
		if strings.Contains(path, "PRIVATE KEY") {
			return nil, errKeyText
		}
		key, err := c.keyFile(c.config.ExpandHome(path))
		if err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	return keys, nil
}

func readKey(path string) (*keyFile, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read the key: %w", err)
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	key := &keyFile{path: path}
	if key.signer, err = gossh.ParsePrivateKey(data); err == nil {
		key.public = key.signer.PublicKey()
		return key, nil
	}
	if missing, ok := errors.AsType[*gossh.PassphraseMissingError](err); ok {
		key.locked, key.public = data, missing.PublicKey
	}
	if key.public == nil {
		sibling, _ := os.ReadFile(path + ".pub")
		key.public, _, _, _, _ = gossh.ParseAuthorizedKey(slices.Concat(data, []byte("\n"), sibling))
	}
	switch {
	case key.locked != nil || key.public != nil:
		return key, nil
	case bytes.HasPrefix(data, []byte("PuTTY-User-Key-File")):
		return nil, fmt.Errorf("%s is a PuTTY key: convert it with puttygen -O private-openssh", path)
	}
	return nil, fmt.Errorf("%s is not a private key that castoff can read (%w); if ssh can, add it to the agent with ssh-add", path, err)
}

// unlock asks for a key's passphrase, once for the fleet.
func (a *login) unlock(key *keyFile) (gossh.Signer, error) {
	signer, err := a.ask(key, func(prompt func(string) (string, error)) (any, error) {
		question := "Passphrase for " + key.path + ": "
		for range 3 {
			passphrase, err := prompt(question)
			if err != nil {
				return nil, err
			}
			if passphrase == "" {
				return nil, errors.New("none was typed")
			}
			signer, err := gossh.ParsePrivateKeyWithPassphrase(key.locked, []byte(passphrase))
			if !errors.Is(err, x509.IncorrectPasswordError) {
				return signer, err
			}
			question = "Wrong passphrase. Passphrase for " + key.path + ": "
		}
		return nil, errors.New("those typed were wrong")
	})
	if err != nil {
		a.notef("%s needs a passphrase: %v", key.path, err)
		return nil, err
	}
	return signer.(gossh.Signer), nil
}

func sameKey(a, b gossh.PublicKey) bool {
	return a != nil && b != nil && bytes.Equal(a.Marshal(), b.Marshal())
}

// bare returns a certificate's key, or any other key as it is.
func bare(key gossh.PublicKey) gossh.PublicKey {
	if certificate, ok := key.(*gossh.Certificate); ok {
		return certificate.Key
	}
	return key
}

// configuredKeys reads files that ssh_config names. As with ssh, one that is
// missing or bad is passed over.
func (a *login) configuredKeys(templates []string, mentionMissing bool) (keys []*keyFile) {
	for _, template := range templates {
		if strings.EqualFold(template, "none") {
			continue
		}
		var key *keyFile
		path, err := a.host.settings.Path(template)
		if err == nil {
			key, err = a.host.client.keyFile(path)
		}
		if errors.Is(err, fs.ErrNotExist) {
			if public, _ := a.host.client.keyFile(path + ".pub"); public != nil {
				key, err = public, nil
			}
		}
		if err == nil {
			keys = append(keys, key)
		} else if mentionMissing || !errors.Is(err, fs.ErrNotExist) {
			a.notef("%v", err)
		}
	}
	return keys
}
