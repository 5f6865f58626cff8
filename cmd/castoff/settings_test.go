//go:build unix

package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/test/host/sshserver"
)

func TestAVaultedPasswordFailsOnlyWhereItIsAskedFor(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	for name, password := range map[string]string{"asks": "sesame", "keys-only": ""} {
		server := sshserver.New(t, sshserver.Config{Password: password})
		c.configure(strings.Replace(configEntry(name, server.Port, "", server.KnownHosts), ` IdentityFile ""`, "", 1))
	}
	writeFile(t, filepath.Join(c.home, "hosts.yml"), "all:\n  vars:\n    ansible_password: !vault x\n  hosts:\n    asks:\n    keys-only:\n")

	k := c.exits(125, "status -i hosts.yml -l asks")
	k.expect(&k.stderr, "hosts.yml:3: ansible_password")
	if k = c.exits(125, "status -i hosts.yml -l keys-only"); strings.Contains(k.stderr.String(), "ansible_password") {
		t.Errorf("the host asked for no password: %s", k)
	}
	c.env = []string{"CASTOFF_PASSWORD=sesame"}
	c.exits(0, "status -i hosts.yml -l asks")
}
