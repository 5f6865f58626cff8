package winrm

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
)

// kerberosConfig is what a login needs of krb5.conf.
type kerberosConfig struct {
	*config.Config
	cache      string // default_ccache_name
	usualCache string // where that is not set
}

func loadKerberosConfig() (*kerberosConfig, error) {
	named := os.Getenv("KRB5_CONFIG")
	var p profile
	var missing error
	found := named == ""
	for _, path := range filepath.SplitList(cmp.Or(named, "/etc/krb5.conf")) {
		switch err := p.read(path, 0); {
		case err == nil:
			found = true
		case errors.Is(err, fs.ErrNotExist):
			missing = err
		default:
			return nil, fmt.Errorf("read the Kerberos configuration: %w", err)
		}
	}
	if !found {
		return nil, fmt.Errorf("read the Kerberos configuration: %w", missing)
	}
	settings, err := p.defaults()
	if err != nil {
		return nil, fmt.Errorf("read the Kerberos configuration: %w", err)
	}
	p.addRealms(settings)
	cache, _ := p.first("libdefaults", "default_ccache_name")
	uid := strconv.Itoa(os.Getuid())
	expand := strings.NewReplacer("%{uid}", uid, "%{euid}", uid, "%{USERID}", uid, "%{TEMP}", os.TempDir(), "%{username}", os.Getenv("USER"))
	return &kerberosConfig{settings, expand.Replace(cache.value), "/tmp/krb5cc_" + uid}, nil
}

// defaults has gokrb5 read the values that a login depends on.
func (p profile) defaults() (*config.Config, error) {
	// MIT Kerberos asks DNS for a realm's KDCs unless told not to; gokrb5 only when told to.
	text := "[libdefaults]\ndns_lookup_kdc = true\n"
	settings, err := config.NewFromString(text)
	for _, names := range [][]string{
		{"default_realm"}, {"dns_lookup_kdc", "dns_fallback"}, {"udp_preference_limit"}, {"clockskew"}, {"canonicalize"}, {"noaddresses"}, {"extra_addresses"},
	} {
		if r, ok := p.first("libdefaults", names...); ok {
			value := cmp.Or(map[string]string{"on": "true", "off": "false", "nil": "false"}[strings.ToLower(r.value)], r.value)
			text += names[0] + " = " + value + "\n"
			if settings, err = config.NewFromString(text); err != nil {
				return nil, fmt.Errorf("%s: %s cannot be %q", r.place, r.name, r.value)
			}
		}
	}
	if err != nil {
		return nil, err
	}
	for name, ids := range map[string]*[]int32{
		"default_tkt_enctypes": &settings.LibDefaults.DefaultTktEnctypeIDs, "default_tgs_enctypes": &settings.LibDefaults.DefaultTGSEnctypeIDs,
	} {
		if r, ok := p.first("libdefaults", name, "permitted_enctypes"); ok {
			if *ids = encryptionTypes(r.value, *ids); len(*ids) == 0 {
				return nil, fmt.Errorf("%s: %s names no encryption type that castoff has; add aes256-cts-hmac-sha1-96", r.place, r.name)
			}
		}
	}
	return settings, nil
}

// encryptionTypes reads a list such as "DEFAULT -rc4 +aes-sha2".
func encryptionTypes(list string, standard []int32) (ids []int32) {
	sha1 := []int32{etypeID.AES256_CTS_HMAC_SHA1_96, etypeID.AES128_CTS_HMAC_SHA1_96}
	sha2 := []int32{etypeID.AES256_CTS_HMAC_SHA384_192, etypeID.AES128_CTS_HMAC_SHA256_128}
	families := map[string][]int32{
		"default": standard, "aes": slices.Concat(sha1, sha2), "aes-sha1": sha1, "aes-sha2": sha2,
		"rc4": {etypeID.RC4_HMAC}, "des3": {etypeID.DES3_CBC_SHA1_KD},
	}
	for word := range strings.FieldsSeq(strings.ToLower(strings.ReplaceAll(list, ",", " "))) {
		name := strings.TrimLeft(word, "+-")
		for _, id := range append(families[name], etypeID.EtypeSupported(name)) {
			if word[0] == '-' {
				ids = slices.DeleteFunc(ids, func(other int32) bool { return other == id })
			} else if id != 0 && !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

func (p profile) addRealms(settings *config.Config) {
	kdcs := map[string][]string{}
	for _, r := range p {
		if realm, ok := strings.CutPrefix(r.section, "realms/"); ok && r.name == "kdc" && !strings.Contains(realm, "/") {
			address := strings.TrimSuffix(r.value, "*")
			if _, _, err := net.SplitHostPort(address); err != nil {
				address = net.JoinHostPort(strings.Trim(address, "[]"), "88")
			}
			kdcs[realm] = append(kdcs[realm], address)
		} else if r.section == "domain_realm" {
			settings.DomainRealm[r.name] = cmp.Or(settings.DomainRealm[r.name], r.value)
		}
	}
	for _, realm := range slices.Sorted(maps.Keys(kdcs)) {
		settings.Realms = append(settings.Realms, config.Realm{Realm: realm, KDC: kdcs[realm]})
	}
	// A name with no dot in front stands for its domain too.
	for _, r := range p {
		if domain := "." + strings.TrimPrefix(r.name, "."); r.section == "domain_realm" {
			settings.DomainRealm[domain] = cmp.Or(settings.DomainRealm[domain], r.value)
		}
	}
}

// cachePath names the file of the credential cache. Where krb5.conf asks for another
// kind, kinit -c may still have made the usual file. That may be another user's than
// klist shows, so it serves only where the user is given.
func (c *kerberosConfig) cachePath(userGiven bool) (string, error) {
	named := os.Getenv("KRB5CCNAME")
	path := strings.TrimPrefix(cmp.Or(named, c.cache, c.usualCache), "FILE:")
	kind, _, typed := strings.Cut(path, ":")
	if !typed || filepath.IsAbs(path) {
		return path, nil
	}
	source := "KRB5CCNAME"
	if named == "" {
		if _, err := os.Stat(c.usualCache); err == nil && userGiven {
			return c.usualCache, nil
		}
		source = "default_ccache_name in krb5.conf"
	}
	return "", fmt.Errorf("%s names a %s cache, and only FILE caches can be read; set KRB5CCNAME=FILE:$HOME/krb5cc before kinit", source, kind)
}
