//go:build unix

package winrm_test

import (
	"crypto/rand"
	"crypto/sha256"
	"os"
	"path/filepath"
	"testing"

	"github.com/castoff-cli/castoff/internal/test/host/windows/wsman"
	"github.com/castoff-cli/castoff/transport"
)

func endPoint(certificate []byte) []byte {
	sum := sha256.Sum256(certificate)
	return append([]byte("tls-server-end-point:"), sum[:]...)
}

func bindsToTheCertificate(t *testing.T, host wsman.Options, change change) {
	host.HTTPS, host.Binding = true, endPoint
	s := serve(t, host)
	config := configFor(s)
	change(&config, s)
	if got := output(t, dial(t, newDialer(t, config)), "echo in", nil); got != "in\n" {
		t.Errorf("got %q", got)
	}

	// The client sees a proxy's certificate, and the host expects its own.
	host.Binding = func([]byte) []byte { return endPoint([]byte("another")) }
	s = serve(t, host)
	config = configFor(s)
	change(&config, s)
	failure := failToDial(t, config)
	mustContain(t, failure, "HTTP 401")
	mustContain(t, failure.Hint, "--no-channel-binding")
	config.NoChannelBinding = true
	dial(t, newDialer(t, config))
}

func TestNTLMChannelBinding(t *testing.T) {
	users, secret := filepath.Join(t.TempDir(), "users"), rand.Text()
	if err := os.WriteFile(users, []byte("CORP:ops:"+secret+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	host := wsman.Options{User: `CORP\ops`, Password: secret, Negotiate: wsman.Pyspnego(t, "ntlm", "NTLM_USER_FILE="+users)}
	host.HTTPS, host.Binding = true, endPoint
	config := configFor(serve(t, host))
	if got := output(t, dial(t, newDialer(t, config)), "echo in", nil); got != "in\n" {
		t.Errorf("got %q", got)
	}

	// pyspnego insists on a binding, as a hardened listener does.
	config.NoChannelBinding = true
	mustContain(t, failToDial(t, config).Hint, "CbtHardeningLevel is Strict")

	host.Binding = func([]byte) []byte { return endPoint([]byte("another")) }
	mustContain(t, failToDial(t, configFor(serve(t, host))).Hint, "behind a proxy")
}

func TestRegistryFaultIsRetriedUntilTheCommandIsSent(t *testing.T) {
	for _, action := range []string{"Create", "Command", "Receive"} {
		t.Run(action, func(t *testing.T) {
			p := &trap{action: action, spring: answer(wsman.KeyDeleted.Answer())}
			s := serve(t, p.options())
			p.Store(1)
			conn := dial(t, newDialer(t, configFor(s)))
			p.Store(2)
			_, err := conn.Exec(t.Context(), transport.Command{Line: "true"})
			if want := map[string]int{"Command": 3}[action]; (err != nil) != (action == "Receive") || s.Count("Command") != max(want, 1) || s.OpenShells() != 0 {
				t.Errorf("error %v, after %d commands, with %d shells left", err, s.Count("Command"), s.OpenShells())
			}
			if action == "Create" {
				p.Store(100)
				mustContain(t, failToDial(t, configFor(s)).Hint, "unloading the user's profile")
			}
		})
	}
}
