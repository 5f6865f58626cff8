// Package kdc runs a Kerberos realm for a test, on MIT's KDC.
package kdc

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/test/host/need"
	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
)

// The realm has one user, and one host.
const (
	Name = "CASTOFF.TEST"
	User = "tester"
	Host = "localhost"
)

// A Realm is a running KDC.
type Realm struct {
	Password string
	// Address is where the KDC listens.
	Address string
	// Config is a file for KRB5_CONFIG.
	Config string
	// Env lets MIT's programs and library find the realm and the host's key.
	Env []string

	dir string
}

const configuration = `[libdefaults]
default_realm = %[1]s
dns_lookup_kdc = false
dns_canonicalize_hostname = false
udp_preference_limit = 1
k5login_directory = %[3]s
[realms]
%[1]s = {
  kdc = %[2]s
  kdc_listen = %[2]s
  kdc_tcp_listen = %[2]s
  database_name = %[3]s/database
  key_stash_file = %[3]s/stash
}
[logging]
kdc = FILE:%[3]s/log
`

// New starts a realm that ends with the test.
func New(t testing.TB) *Realm {
	t.Helper()
	kdc := exec.Command(need.Program(t, "krb5kdc"), "-n")
	r := &Realm{Password: rand.Text(), dir: t.TempDir()}
	r.Config = filepath.Join(r.dir, "krb5.conf")
	keytab := filepath.Join(r.dir, "keytab")
	r.Env = []string{"KRB5_CONFIG=" + r.Config, "KRB5_KDC_PROFILE=" + r.Config, "KRB5_KTNAME=" + keytab, "KRB5RCACHEDIR=" + r.dir}

	// The KDC cannot be handed a listener, nor asked which port it took.
	reserved, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := reserved.Addr().String()
	r.Address = address
	if err := os.WriteFile(r.Config, fmt.Appendf(nil, configuration, Name, address, r.dir), 0o600); err != nil {
		t.Fatal(err)
	}
	r.run(t, "", "kdb5_util", "create", "-s", "-P", rand.Text())
	r.run(t, fmt.Sprintf("addprinc +requires_preauth -pw %s %s\naddprinc -randkey HTTP/%s\nktadd -k %s HTTP/%[3]s\n",
		r.Password, User, Host, keytab), "kadmin.local")
	_ = reserved.Close()

	kdc.Env, kdc.Stderr = r.Env, t.Output()
	if err := kdc.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = kdc.Process.Kill()
		_ = kdc.Wait()
	})
	sandbox.Until(t, "the KDC to listen", func() bool {
		conn, err := net.Dial("tcp4", address)
		return err == nil && conn.Close() == nil
	})
	return r
}

// AllowSSH gives the host a key for SSH, and lets the user in to one of its accounts.
func (r *Realm) AllowSSH(t testing.TB, account string) {
	t.Helper()
	r.run(t, fmt.Sprintf("addprinc -randkey host/%s\nktadd -k %s host/%[1]s\n", Host, filepath.Join(r.dir, "keytab")), "kadmin.local")
	if err := os.WriteFile(filepath.Join(r.dir, account), []byte(User+"@"+Name+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
}

// Kinit logs the user in, and returns the credential cache's name for KRB5CCNAME.
func (r *Realm) Kinit(t testing.TB) string {
	t.Helper()
	cache := "FILE:" + filepath.Join(r.dir, "cache")
	r.run(t, r.Password+"\n", "kinit", "-c", cache, User)
	return cache
}

func (r *Realm) run(t testing.TB, input, program string, args ...string) {
	t.Helper()
	cmd := exec.Command(need.Program(t, program), args...)
	cmd.Env, cmd.Stdin = r.Env, strings.NewReader(input)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", program, err, output)
	}
}
