// Package algorithm applies the limits that ssh_config sets on algorithms and keys.
package algorithm

import (
	"bytes"
	"crypto/rsa"
	"errors"
	"fmt"
	"slices"
	"strings"

	gossh "golang.org/x/crypto/ssh"

	"github.com/castoff-cli/castoff/transport/ssh/internal/sshconfig"
)

// choose applies a list from ssh_config, with its +, - or ^, to defaults.
// Names that are not among the defaults or the others are passed over.
func choose(s *sshconfig.Settings, keyword string, defaults, others []string) ([]string, error) {
	list := s.Get(keyword)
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
		return nil, s.Blame(keyword, fmt.Errorf("it leaves no algorithm that castoff has: %s", strings.Join(defaults, ",")))
	}
	return named, nil
}

// The library orders these by cost, but for the post-quantum key exchange, which is first.
var secure, legacy = gossh.SupportedAlgorithms(), gossh.InsecureAlgorithms()

// ForHandshake lists what the client proposes.
func ForHandshake(s *sshconfig.Settings) (config gossh.Config, hostKeys []string, err error) {
	var errs [4]error
	config.KeyExchanges, errs[0] = choose(s, "kexalgorithms", secure.KeyExchanges, slices.Concat(legacy.KeyExchanges, []string{"curve25519-sha256@libssh.org"}))
	config.Ciphers, errs[1] = choose(s, "ciphers", secure.Ciphers, legacy.Ciphers)
	config.MACs, errs[2] = choose(s, "macs", secure.MACs, legacy.MACs)
	hostKeys, errs[3] = choose(s, "hostkeyalgorithms", hostKeyAlgorithms, legacy.HostKeys)
	return config, hostKeys, errors.Join(errs[:]...)
}

// signatureAlgorithms are those that ssh allows by default, for a user's key and for an authority's.
var signatureAlgorithms = slices.Concat(hostKeyAlgorithms, []string{
	gossh.KeyAlgoSKED25519, gossh.KeyAlgoSKECDSA256, gossh.CertAlgoSKED25519v01, gossh.CertAlgoSKECDSA256v01,
})

// Allows reports whether a list of signature algorithms in ssh_config has one. No list allows all.
func Allows(s *sshconfig.Settings, keyword, algorithm string) bool {
	if s.Get(keyword) == "" {
		return true
	}
	allowed, _ := choose(s, keyword, signatureAlgorithms, legacy.HostKeys) // an error leaves none
	return slices.Contains(allowed, algorithm)
}

// SignsWith lists the algorithms with which a user's key or certificate may sign.
func SignsWith(s *sshconfig.Settings, key gossh.PublicKey) []string {
	plain := Bare(key).Type()
	algorithms := []string{plain}
	if plain == gossh.KeyAlgoRSA {
		algorithms = []string{gossh.KeyAlgoRSASHA256, gossh.KeyAlgoRSASHA512, plain}
	}
	return slices.DeleteFunc(algorithms, func(algorithm string) bool {
		if key.Type() != plain {
			algorithm = strings.TrimSuffix(algorithm, "@openssh.com") + "-cert-v01@openssh.com"
		}
		return !Allows(s, "pubkeyacceptedalgorithms", algorithm)
	})
}

// CheckSize applies RequiredRSASize.
func CheckSize(s *sshconfig.Settings, key gossh.PublicKey) error {
	if inner, ok := Bare(key).(gossh.CryptoPublicKey); ok {
		required := s.Int("requiredrsasize")
		if public, ok := inner.CryptoPublicKey().(*rsa.PublicKey); ok && public.N.BitLen() < required {
			return fmt.Errorf("it has %d bits, and ssh_config's RequiredRSASize is %d", public.N.BitLen(), required)
		}
	}
	return nil
}

// hostKeyAlgorithms has RSA last among the plain keys, because Dropbear offers
// it even when it has no such key.
var hostKeyAlgorithms = []string{
	gossh.KeyAlgoED25519, gossh.KeyAlgoECDSA256, gossh.KeyAlgoECDSA384, gossh.KeyAlgoECDSA521,
	gossh.KeyAlgoRSASHA512, gossh.KeyAlgoRSASHA256,
	gossh.CertAlgoED25519v01, gossh.CertAlgoECDSA256v01, gossh.CertAlgoECDSA384v01, gossh.CertAlgoECDSA521v01,
	gossh.CertAlgoRSASHA512v01, gossh.CertAlgoRSASHA256v01,
}

// SameKey is false if either is nil.
func SameKey(a, b gossh.PublicKey) bool {
	return a != nil && b != nil && bytes.Equal(a.Marshal(), b.Marshal())
}

// Bare returns a certificate's key, or any other key as it is.
func Bare(key gossh.PublicKey) gossh.PublicKey {
	if certificate, ok := key.(*gossh.Certificate); ok {
		return certificate.Key
	}
	return key
}

// IsRSA takes an algorithm, or a type of key.
func IsRSA(algorithm string) bool { return strings.Contains(algorithm, "rsa") }
