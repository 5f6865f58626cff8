package windows_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/testhost/need"
	"github.com/castoff-cli/castoff/internal/testhost/sandbox"
	"github.com/castoff-cli/castoff/internal/testhost/windows"
	"github.com/castoff-cli/castoff/internal/testhost/windows/wsman"
	"github.com/castoff-cli/castoff/transport"
)

func TestFiveMegabytesReachPowerShellOverWinRM(t *testing.T) {
	t.Parallel()
	s := windows.Open(t, windows.Options{}).WinRM(t, wsman.Options{})
	data := make([]byte, 5<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	var output bytes.Buffer
	code, err := dialWinRM(t, s).Exec(t.Context(), transport.Command{
		Line:  `powershell -NoProfile -NonInteractive -Command "(Get-FileHash -InputStream ([Console]::OpenStandardInput())).Hash; exit 300"`,
		Stdin: bytes.NewReader(data), Stdout: &output, Stderr: &output,
	})
	if want := fmt.Sprintf("%X\r\n", sha256.Sum256(data)); code != 300 || err != nil || output.String() != want || s.OpenShells() != 0 {
		t.Errorf("got %q, %d, %v, with %d shells open; want %q", output.String(), code, err, s.OpenShells(), want)
	}
}

const provisioners = `
resource "terraform_data" "host" {
  provisioner "remote-exec" {
    connection {
      host            = "127.0.0.1"
      port            = %[3]d
      user            = "%[1]s"
      password        = "%[2]s"
      target_platform = "windows"
    }
    inline = ["echo ssh>by-ssh"]
  }
  provisioner "remote-exec" {
    connection {
      type     = "winrm"
      host     = "127.0.0.1"
      port     = %[4]d
      user     = "%[1]s"
      password = "%[2]s"
    }
    inline = ["echo winrm>by-winrm"]
  }
}`

func TestTerraformCanProvisionIt(t *testing.T) {
	t.Parallel()
	l := windows.Open(t, windows.Options{})
	s := l.WinRM(t, wsman.Options{Basic: true, AllowUnencrypted: true})
	ctx, cancel := context.WithTimeout(t.Context(), 3*sandbox.Patience)
	defer cancel()
	apply := exec.CommandContext(ctx, need.Program(t, "terraform"), "apply", "-auto-approve", "-no-color")
	apply.Dir = t.TempDir()
	apply.Env = []string{"HOME=" + apply.Dir, "CHECKPOINT_DISABLE=1", "PATH=" + os.Getenv("PATH")}
	write(t, filepath.Join(apply.Dir, "main.tf"), fmt.Sprintf(provisioners, l.User, l.Password, l.Port, s.Port))
	output, err := apply.CombinedOutput()
	if got := strings.Fields(read(l.Home+"/by-ssh") + read(l.Home+"/by-winrm")); err != nil || len(got) != 2 {
		t.Errorf("the scripts wrote %q; %v\n%s", got, err, output)
	}
}
