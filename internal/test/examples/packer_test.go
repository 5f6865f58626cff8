//go:build linux

package examples

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/test/host/need"
)

func TestPacker(t *testing.T) {
	t.Parallel()
	packer := need.Program(t, "packer")
	d := newDesk(t)
	d.install("packer", packer)
	host := d.addHost("web-1")
	// The recipe removes ~/.castoff, which must be the test's own.
	contains(t, d.run("ssh -F ~/.ssh/config web-1 'echo ~/.castoff'"), host.Home+"/.castoff")
	d.env = append(d.env, "PKR_VAR_host="+host.Host, fmt.Sprint("PKR_VAR_port=", host.Port), "PKR_VAR_user="+host.User, "PKR_VAR_key_file="+host.KeyFile)

	s := findSection(t, page, "Packer")
	contains(t, d.follow(s), "installing", "installed", "castoff: install: started, succeeded")
	if _, err := os.Stat(filepath.Join(host.Home, ".castoff")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the job directory would be in the image: %v", err)
	}

	// This job fails only once Packer has shown a line of the launcher's, which is after the settle time.
	gate := filepath.Join(d.root, "gate")
	write(t, filepath.Join(d.dir, "install.sh"), fmt.Sprintf("echo waiting; until [ -e '%s' ]; do sleep 0.1; done; echo 'no space left'; exit 3\n", gate))
	generate := s.commands[1].line
	build := fmt.Sprintf(`set -o pipefail; rm -f '%s'; %s | while IFS= read -r line; do
		echo "$line"; case $line in *waiting* | *'started, running'*) touch '%[1]s' ;; esac; done`, gate, s.commands[2].line)
	d.run(generate)
	contains(t, d.fail(build), "no space left", "failed with exit code 3", "non-zero exit status: 3")

	// The control: without --wait, the same job makes a good build.
	d.run(strings.Replace(generate, " --wait", "", 1))
	contains(t, d.run(build), "castoff: install: started, running")
}
