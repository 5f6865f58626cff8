package windows

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/pem"
	"os"

	"golang.org/x/crypto/ssh"

	"github.com/castoff-cli/castoff/internal/testhost/windows/control"
)

// makeSecrets makes new ones for each host, since its ports run commands as root.
func (h *Host) makeSecrets() error {
	if err := os.MkdirAll(h.Path(control.Folder), 0o700); err != nil {
		return err
	}
	hostKey, err := writeKey(h.Path(control.Folder + `\host_key`))
	if err != nil {
		return err
	}
	h.HostKey, h.KeyFile, h.Password = hostKey.PublicKey(), h.Path(control.Folder+`\key`), rand.Text()
	if h.key, err = writeKey(h.KeyFile); err != nil {
		return err
	}
	return os.WriteFile(h.Path(control.Folder+`\password`), []byte(h.Password), 0o600)
}

func writeKey(path string) (ssh.Signer, error) {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	block, err := ssh.MarshalPrivateKey(key, "")
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(path, pem.EncodeToMemory(block), 0o600); err != nil {
		return nil, err
	}
	return ssh.NewSignerFromKey(key)
}
