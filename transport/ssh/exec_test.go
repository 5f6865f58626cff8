package ssh_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	gossh "golang.org/x/crypto/ssh"

	"github.com/castoff-cli/castoff/internal/test/host/need"
	"github.com/castoff-cli/castoff/internal/test/host/relay"
	"github.com/castoff-cli/castoff/internal/test/host/sshd"
	"github.com/castoff-cli/castoff/internal/test/host/sshserver"
	"github.com/castoff-cli/castoff/internal/test/transporttest"
	"github.com/castoff-cli/castoff/transport"
	"github.com/castoff-cli/castoff/transport/ssh"
)

// eachServer runs test against every kind of server, with its host key checked.
func eachServer(t *testing.T, test func(t *testing.T, host *ssh.Host, home string)) {
	run := func(t *testing.T, address, key, known, home string) {
		client := newClient(t, ssh.Options{Keys: []string{key}, KnownHosts: known, HostKeyPolicy: ssh.Strict})
		test(t, newHost(t, client, at(address)), home)
	}
	t.Run("in-process", func(t *testing.T) {
		s := sshserver.New(t, sshserver.Config{})
		run(t, s.Addr, s.KeyFile, s.KnownHosts, s.Home)
	})
	for name, start := range map[string]func(testing.TB, sshd.Config) *sshd.Server{"OpenSSH": sshd.OpenSSH, "Dropbear": sshd.Dropbear} {
		t.Run(name, func(t *testing.T) {
			need.Root(t) // Without it, sshd cannot give out a terminal.
			s := start(t, sshd.Config{})
			run(t, s.Addr, s.KeyFile, s.KnownHosts, s.Home)
		})
	}
	t.Run("through ssh", func(t *testing.T) {
		need.Root(t)
		s := sshd.OpenSSH(t, sshd.Config{})
		test(t, newHost(t, newClient(t, throughSSH(s)), at(s.Addr)), s.Home)
	})
}

func TestSuite(t *testing.T) {
	t.Parallel()
	eachServer(t, func(t *testing.T, host *ssh.Host, _ string) { transporttest.Run(t, host, transport.Unix) })
}

func TestTerminalIsRaw(t *testing.T) {
	t.Parallel()
	eachServer(t, func(t *testing.T, host *ssh.Host, _ string) {
		conn, err := host.Dial(bounded(t))
		check(t, err)
		data := make([]byte, 20480) // a cooked terminal would cut a line at 4096
		for i := range data {
			data[i] = byte(i)
		}
		var out bytes.Buffer
		code, err := conn.Exec(bounded(t), transport.Command{
			Line: "test -t 0 && head -c 20480 && echo end >&2", Terminal: true, Stdin: bytes.NewReader(data), Stdout: &out,
		})
		if code != 0 || err != nil || out.String() != string(data)+"end\n" {
			t.Errorf("code %d, error %v, %d bytes: %.300q", code, err, out.Len(), out.String())
		}
	})
}

func TestSignalGivesAShellsCode(t *testing.T) {
	t.Parallel()
	eachServer(t, func(t *testing.T, host *ssh.Host, _ string) {
		conn, err := host.Dial(bounded(t))
		check(t, err)
		code, err := conn.Exec(bounded(t), transport.Command{Line: "kill -KILL $$"})
		if strings.HasSuffix(t.Name(), "through_ssh") { // A master does not pass the signal on.
			wantText(t, err, "without an exit code")
		} else if code != 137 || err != nil {
			t.Errorf("code %d, error %v; want 137", code, err)
		}
	})
}

func TestRefusedTerminalStillRuns(t *testing.T) {
	t.Parallel()
	s := sshd.OpenSSH(t, sshd.Config{Lines: []string{"PermitTTY no"}})
	code, err := connect(t, trusting(s.KeyFile), at(s.Addr)).Exec(bounded(t), transport.Command{Line: "cat; test -t 0 || exit 4", Terminal: true})
	if code != 4 || err != nil {
		t.Errorf("code %d, error %v; want 4", code, err)
	}
}

func TestRefusedSessionIsNotSent(t *testing.T) {
	t.Parallel()
	s := sshd.OpenSSH(t, sshd.Config{Lines: []string{"MaxSessions 0"}})
	if _, err := connect(t, trusting(s.KeyFile), at(s.Addr)).Exec(bounded(t), transport.Command{Line: "true"}); !errors.Is(err, transport.ErrNotSent) {
		t.Errorf("got %v; want ErrNotSent", err)
	}
}

func TestNoExitCodeIsAnError(t *testing.T) {
	t.Parallel()
	s := sshserver.New(t, sshserver.Config{Handler: func(context.Context, *sshserver.Session) int { return -1 }})
	_, err := connect(t, trusting(s.KeyFile), at(s.Addr)).Exec(bounded(t), transport.Command{Line: "x"})
	if wantText(t, err, "without an exit code"); errors.Is(err, transport.ErrNotSent) {
		t.Errorf("the command was sent: %v", err)
	}
}

// sshd sends the exit code as soon as the shell ends, ahead of later output.
func TestCutAfterTheExitCodeIsAnError(t *testing.T) {
	t.Parallel()
	s := sshd.OpenSSH(t, sshd.Config{})
	r := relay.New(t, s.Addr, func(l *relay.Link) { l.After(relay.Down, 1<<20, l.Cut) })
	_, err := connect(t, trusting(s.KeyFile), at(r.Addr)).Exec(bounded(t), transport.Command{
		Line: "(while kill -0 $$ 2>/dev/null; do :; done; head -c 5000000 /dev/zero) & exit 0",
	})
	if wantText(t, err, "connection lost"); errors.Is(err, transport.ErrNotSent) {
		t.Errorf("the command was sent: %v", err)
	}
}

func TestOSFromTheBanner(t *testing.T) {
	t.Parallel()
	for banner, want := range map[string]transport.OS{"SSH-2.0-OpenSSH_for_Windows_9.5": transport.Windows, "SSH-2.0-OpenSSH_7.7": ""} {
		s := sshserver.New(t, sshserver.Config{Configure: func(c *gossh.ServerConfig) { c.ServerVersion = banner }})
		if got := connect(t, trusting(s.KeyFile), at(s.Addr)).OS(); got != want {
			t.Errorf("%s: OS() = %q; want %q", banner, got, want)
		}
	}
}

func TestUpload(t *testing.T) {
	t.Parallel()
	s := sshd.OpenSSH(t, sshd.Config{})
	uploader := connect(t, trusting(s.KeyFile), at(s.Addr)).(transport.Uploader)
	text := strings.Repeat("é\r\n\x00", 600_000)
	path, err := uploader.Upload(bounded(t), "a b.ps1", strings.NewReader(text))
	check(t, err)
	info, err := os.Stat(path)
	check(t, err)
	if path != filepath.Join(s.Home, "a b.ps1") || read(t, path) != text || info.Mode() != 0o600 {
		t.Errorf("%s has mode %v and %d bytes", path, info.Mode(), info.Size())
	}
	for _, name := range []string{"a b.ps1", "../up", `a\b`, ""} {
		if _, err := uploader.Upload(bounded(t), name, strings.NewReader("new")); err == nil || read(t, path) != text {
			t.Errorf("%q: error %v; want a refusal that keeps the old file", name, err)
		}
	}

	for _, cause := range []error{errors.New("bad sector"), io.ErrUnexpectedEOF} {
		_, err = uploader.Upload(bounded(t), "part", io.MultiReader(strings.NewReader(text), iotest.ErrReader(cause)))
		if _, statErr := os.Stat(filepath.Join(s.Home, "part")); err == nil || statErr == nil {
			t.Errorf("after %v: error %v, and of the partial file: %v", cause, err, statErr)
		}
	}

	ctx, cancel := context.WithCancel(bounded(t))
	r, w := io.Pipe()
	defer func() { _ = w.Close() }()
	go func() {
		_, _ = io.WriteString(w, text)
		cancel()
	}()
	if _, err := uploader.Upload(ctx, "cancelled", r); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v; want cancellation", err)
	}
}

func TestUploadWithoutSFTP(t *testing.T) {
	t.Parallel()
	s := sshd.OpenSSH(t, sshd.Config{Lines: []string{"ForceCommand true"}})
	_, err := connect(t, trusting(s.KeyFile), at(s.Addr)).(transport.Uploader).Upload(bounded(t), "x", strings.NewReader("x"))
	wantText(t, err, "SFTP")
}
