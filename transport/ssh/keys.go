package ssh

import (
	"bytes"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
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
}

func (c *Client) keyFile(path string) (*keyFile, error) {
	return c.keys.get(path, func() (*keyFile, error) { return readKey(path) })
}

func (c *Client) namedKeys(paths []string) (keys []*keyFile, err error) {
	for _, path := range paths {
		if strings.Contains(path, "PRIVATE KEY") {
			return nil, errors.New("a key must be given as the name of its file, not as its text")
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

// An identity is a key or certificate to offer. It signs only once the host
// has accepted it, so no passphrase is asked for in vain.
type identity struct {
	login  *login
	label  string
	public gossh.PublicKey
	file   *keyFile
	agent  *keyAgent       // if set, signs in place of file
	held   gossh.PublicKey // the key as the agent knows it
}

func (id identity) PublicKey() gossh.PublicKey { return id.public }

func (id identity) Sign(random io.Reader, data []byte) (*gossh.Signature, error) {
	return id.SignWithAlgorithm(random, data, "")
}

func (id identity) SignWithAlgorithm(random io.Reader, data []byte, algorithm string) (_ *gossh.Signature, err error) {
	if id.agent != nil {
		signature, err := id.agent.sign(id.login, id.held, data, algorithm)
		if err != nil {
			id.login.notef("the agent did not sign with %s: %v", id.label, err)
		}
		return signature, err
	}
	signer := id.file.signer
	if signer == nil {
		if signer, err = id.login.unlock(id.file); err != nil {
			return nil, err
		}
	}
	if signer, ok := signer.(gossh.AlgorithmSigner); ok {
		return signer.SignWithAlgorithm(random, data, algorithm)
	}
	return signer.Sign(random, data)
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

// listIdentities puts named keys first, since a host counts every key offered
// against MaxAuthTries. The agent's follow, and then the default files.
func (a *login) listIdentities() []identity {
	h := a.host
	fleet, _ := h.client.namedKeys(h.client.options.Keys) // NewClient has checked them
	configured := a.configuredKeys(h.settings.All("identityfile"), true)
	named := slices.Concat(a.keys, fleet, configured)
	if h.isBastion {
		named = slices.Concat(configured, fleet, a.keys)
	}
	var defaults []*keyFile
	if h.settings.All("identityfile") == nil && (len(named) == 0 || h.isBastion) {
		defaults = a.configuredKeys(defaultKeys, false)
	}
	agent := a.agentIdentities()
	list := a.fileIdentities(named, agent)
	if h.settings.Get("identitiesonly") != "yes" {
		list = append(list, agent...)
	}
	list = append(list, a.fileIdentities(defaults, agent)...)

	certificates := a.configuredKeys(h.settings.All("certificatefile"), true)
	for _, key := range slices.Concat(named, defaults) {
		if certificate, err := h.client.keyFile(strings.TrimSuffix(key.path, ".pub") + "-cert.pub"); err == nil {
			certificates = append(certificates, certificate)
		}
	}
	var ready, hidden []identity
	add := func(id identity) {
		if !slices.ContainsFunc(ready, func(have identity) bool { return sameKey(have.public, id.public) }) {
			ready = append(ready, id)
		}
	}
	for _, id := range list {
		if id.public == nil {
			hidden = append(hidden, id)
			continue
		}
		for _, certificate := range certificates {
			if sameKey(bare(certificate.public), id.public) {
				certified := id
				certified.public, certified.label = certificate.public, certificate.path
				add(certified)
			}
		}
		add(id)
	}
	return append(ready, hidden...)
}

// fileIdentities leaves the signing to the agent where a file cannot do it unasked.
func (a *login) fileIdentities(keys []*keyFile, agent []identity) (list []identity) {
	for _, key := range keys {
		before := len(list)
		if key.signer != nil {
			list = append(list, identity{login: a, label: key.path, public: key.public, file: key})
		}
		for _, held := range agent {
			if sameKey(bare(held.public), bare(key.public)) {
				held.label = key.path + " in the agent"
				list = append(list, held)
			}
		}
		switch {
		case len(list) > before:
		case key.locked == nil:
			a.notef("%s has no private key that castoff can use, and the agent does not hold it", key.path)
		case !a.canAsk():
			a.notef("%s needs a passphrase: %v", key.path, errNoPrompt)
		default:
			list = append(list, identity{login: a, label: key.path, public: key.public, file: key})
		}
	}
	return list
}
