package ssh

import (
	"crypto/rsa"
	"errors"
	"fmt"
	"slices"
	"strings"

	gossh "golang.org/x/crypto/ssh"

	"github.com/castoff-cli/castoff/internal/sshconfig"
)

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
		return nil, h.settings.Blame(keyword, fmt.Errorf("it leaves no algorithm that castoff has: %s", strings.Join(defaults, ",")))
	}
	return named, nil
}

// The library orders these by cost, but for the post-quantum key exchange, which is first.
var secure, legacy = gossh.SupportedAlgorithms(), gossh.InsecureAlgorithms()

func (h *Host) readAlgorithms() error {
	var errs [4]error
	config := &h.ciphers
	config.KeyExchanges, errs[0] = h.algorithms("kexalgorithms", secure.KeyExchanges, slices.Concat(legacy.KeyExchanges, []string{"curve25519-sha256@libssh.org"}))
	config.Ciphers, errs[1] = h.algorithms("ciphers", secure.Ciphers, legacy.Ciphers)
	config.MACs, errs[2] = h.algorithms("macs", secure.MACs, legacy.MACs)
	h.hostKeyAlgorithms, errs[3] = h.algorithms("hostkeyalgorithms", hostKeyAlgorithms, legacy.HostKeys)
	return errors.Join(errs[:]...)
}

// signatureAlgorithms are those that ssh allows by default, for a user's key and for an authority's.
var signatureAlgorithms = slices.Concat(hostKeyAlgorithms, []string{
	gossh.KeyAlgoSKED25519, gossh.KeyAlgoSKECDSA256, gossh.CertAlgoSKED25519v01, gossh.CertAlgoSKECDSA256v01,
})

// allows reports whether a list of signature algorithms in ssh_config has one. No list allows all.
func (h *Host) allows(keyword, algorithm string) bool {
	if h.settings.Get(keyword) == "" {
		return true
	}
	allowed, _ := h.algorithms(keyword, signatureAlgorithms, legacy.HostKeys) // an error leaves none
	return slices.Contains(allowed, algorithm)
}

// signsWith lists the algorithms with which a user's key or certificate may sign.
func (h *Host) signsWith(key gossh.PublicKey) []string {
	plain := bare(key).Type()
	algorithms := []string{plain}
	if plain == gossh.KeyAlgoRSA {
		algorithms = []string{gossh.KeyAlgoRSASHA256, gossh.KeyAlgoRSASHA512, plain}
	}
	return slices.DeleteFunc(algorithms, func(algorithm string) bool {
		if key.Type() != plain {
			algorithm = strings.TrimSuffix(algorithm, "@openssh.com") + "-cert-v01@openssh.com"
		}
		return !h.allows("pubkeyacceptedalgorithms", algorithm)
	})
}

// checkSize applies RequiredRSASize.
func (h *Host) checkSize(key gossh.PublicKey) error {
	if inner, ok := bare(key).(gossh.CryptoPublicKey); ok {
		required := h.settings.Int("requiredrsasize")
		if public, ok := inner.CryptoPublicKey().(*rsa.PublicKey); ok && public.N.BitLen() < required {
			return fmt.Errorf("it has %d bits, and ssh_config's RequiredRSASize is %d", public.N.BitLen(), required)
		}
	}
	return nil
}
