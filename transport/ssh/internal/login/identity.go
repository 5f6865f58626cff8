package login

import (
	"io"
	"slices"
	"strings"

	gossh "golang.org/x/crypto/ssh"

	"github.com/castoff-cli/castoff/transport/ssh/internal/algorithm"
)

// An identity is a key or certificate to offer. It signs only once the host
// has accepted it, so no passphrase is asked for in vain.
type identity struct {
	login  *Attempt
	label  string
	public gossh.PublicKey
	file   *keyFile
	agent  *keyAgent       // if set, signs in place of file
	held   gossh.PublicKey // the key as the agent knows it
}

func (id identity) PublicKey() gossh.PublicKey { return id.public }

func (id identity) Algorithms() []string {
	return algorithm.SignsWith(id.login.host.Settings, id.public)
}

func (id identity) Sign(random io.Reader, data []byte) (*gossh.Signature, error) {
	return id.SignWithAlgorithm(random, data, "")
}

func (id identity) SignWithAlgorithm(random io.Reader, data []byte, format string) (_ *gossh.Signature, err error) {
	if id.agent != nil {
		signature, err := id.agent.sign(id.login, id.held, data, format)
		if err != nil {
			id.login.notef("the agent did not sign with %s: %v", id.label, err)
			id.login.unsigned = append(id.login.unsigned, algorithm.Bare(id.public))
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
		return signer.SignWithAlgorithm(random, data, format)
	}
	return signer.Sign(random, data)
}

// listIdentities puts named keys first, since a host counts every key offered
// against MaxAuthTries. The agent's follow, and then the default files.
func (a *Attempt) listIdentities(agent []identity) []identity {
	h := a.host
	for _, err := range h.unread {
		a.notef("%v", err)
	}
	fleet := h.client.fleetKeys
	configured := a.configuredKeys(h.Settings.All("identityfile"), true)
	named := slices.Concat(a.keys, fleet, configured)
	if h.IsBastion {
		named = slices.Concat(configured, fleet, a.keys)
	}
	var defaults []*keyFile
	if h.Settings.All("identityfile") == nil && (len(named) == 0 || h.IsBastion) {
		defaults = a.configuredKeys(defaultKeys, false)
	}
	list := a.fileIdentities(named, agent)
	if h.Settings.Get("identitiesonly") != "yes" {
		list = append(list, agent...)
	}
	list = append(list, a.fileIdentities(defaults, agent)...)

	certificates := a.configuredKeys(h.Settings.All("certificatefile"), true)
	for _, key := range slices.Concat(named, defaults) {
		if key.inMemory {
			if key.certificate != nil {
				certificates = append(certificates, &keyFile{path: "the certificate of " + key.path, public: key.certificate})
			}
		} else if certificate, err := h.client.keyFile(strings.TrimSuffix(key.path, ".pub") + "-cert.pub"); err == nil {
			certificates = append(certificates, certificate)
		}
	}
	var ready, hidden []identity
	add := func(id identity) {
		if !slices.ContainsFunc(ready, func(have identity) bool { return algorithm.SameKey(have.public, id.public) }) {
			ready = append(ready, id)
		}
	}
	for _, id := range list {
		if id.public == nil {
			hidden = append(hidden, id)
			continue
		}
		for _, certificate := range certificates {
			if algorithm.SameKey(algorithm.Bare(certificate.public), id.public) {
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
func (a *Attempt) fileIdentities(keys []*keyFile, agent []identity) (list []identity) {
	for _, key := range keys {
		before := len(list)
		if key.signer != nil {
			list = append(list, identity{login: a, label: key.path, public: key.public, file: key})
		}
		for _, held := range agent {
			if algorithm.SameKey(algorithm.Bare(held.public), algorithm.Bare(key.public)) {
				held.label = key.path + " in the agent"
				list = append(list, held)
			}
		}
		switch {
		case len(list) > before:
		case a.lateAgent != nil && (key.locked == nil || !a.canAsk()):
		case key.locked == nil:
			a.notef("%s %s, and the agent does not hold it", key.path, noPrivateKey)
		case !a.canAsk():
			a.notef("%s needs a passphrase: %v", key.path, errNoPrompt)
		default:
			list = append(list, identity{login: a, label: key.path, public: key.public, file: key})
		}
	}
	return list
}

// nextKey returns the next key that ssh_config allows and that has not been offered.
func (a *Attempt) nextKey() (identity, bool) {
	if !a.listed && !a.skipKeys {
		a.listed, a.identities = true, a.listIdentities(a.agentIdentities())
	}
	for len(a.identities) > 0 && len(a.tried) < maxKeys {
		key := a.identities[0]
		a.identities = a.identities[1:]
		if key.public == nil {
			// An old PEM file hides even its public half behind the passphrase.
			signer, err := a.unlock(key.file)
			if err != nil {
				continue
			}
			key.public = signer.PublicKey()
		}
		switch tooSmall := algorithm.CheckSize(a.host.Settings, key.public); {
		case slices.Contains(a.tried, key.label) && a.relisted:
		case key.agent != nil && slices.ContainsFunc(a.unsigned, func(denied gossh.PublicKey) bool { return algorithm.SameKey(denied, algorithm.Bare(key.public)) }):
			// Whoever denied a certificate is not asked again for its key.
		case tooSmall != nil:
			a.notef("%s is not offered: %v", key.label, tooSmall)
		case len(key.Algorithms()) == 0:
			a.notef("%s is not offered: ssh_config's PubkeyAcceptedAlgorithms leaves it out", key.label)
		default:
			return key, true
		}
	}
	return identity{}, false
}

// nextLateKey is nextKey, after waiting for an agent that has not listed its keys yet.
func (a *Attempt) nextLateKey() (identity, bool) {
	late := a.lateAgent
	if late == nil {
		return identity{}, false
	}
	a.lateAgent = nil
	a.relisted, a.identities = true, a.listIdentities(a.awaitAgent(late, personPatience))
	return a.nextKey()
}
