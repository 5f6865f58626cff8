//go:build linux

package powershell_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/binary"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
	"github.com/castoff-cli/castoff/transport"
)

// A link is a way to the host on which a test handles each command. It has no
// SFTP, so requests go to standard input, and it does not say what the host is.
type link struct {
	transport.Conn
	dialer transport.Dialer
	exec   func(context.Context, transport.Conn, transport.Command) (int, error)
}

func (l link) Dial(ctx context.Context) (_ transport.Conn, err error) {
	l.Conn, err = l.dialer.Dial(ctx)
	return l, err
}

func (link) OS() transport.OS { return "" }

func (l link) Exec(ctx context.Context, c transport.Command) (int, error) {
	return l.exec(ctx, l.Conn, c)
}

// patch makes the host meet what Wine cannot cause, by replacing text in every
// program that is sent from now on. It takes pairs of old and new.
func (h *host) patch(pairs ...string) {
	_ = h.client.Close() // An open connection would keep the earlier patch.
	if l, ok := h.client.Dialer.(link); ok {
		h.client.Dialer = l.dialer
	}
	h.client.Dialer = link{dialer: h.client.Dialer, exec: func(ctx context.Context, conn transport.Conn, c transport.Command) (int, error) {
		return conn.Exec(ctx, patched(h.t, c, pairs...))
	}}
}

func patched(t testing.TB, c transport.Command, pairs ...string) transport.Command {
	if c.Stdin == nil {
		return c
	}
	lines, _ := io.ReadAll(c.Stdin)
	var in, out []byte
	for line := range strings.Lines(strings.TrimSuffix(string(lines), ":.\n")) {
		piece, err := base64.StdEncoding.DecodeString(line[1:])
		if err != nil {
			t.Errorf("decode the envelope: %v", err)
		}
		in = append(in, piece...)
	}
	// The strings end with an empty one, and the files follow.
	for text := "first"; text != ""; {
		size, n := binary.Uvarint(in)
		text, in = strings.NewReplacer(pairs...).Replace(string(in[n:][:size])), in[n:][size:]
		out = append(binary.AppendUvarint(out, uint64(len(text))), text...)
	}
	c.Stdin = bytes.NewReader([]byte(":" + base64.StdEncoding.EncodeToString(append(out, in...)) + "\n:.\n"))
	return c
}

// hostFiles joins the files of the host program that match the patterns.
func hostFiles(t testing.TB, patterns ...string) (text string) {
	for _, pattern := range patterns {
		files, _ := filepath.Glob(filepath.Join(sandbox.Checkout(t), "scripts", "powershell", pattern+".ps1"))
		for _, file := range files {
			text += string(readFile(t, file))
		}
	}
	return text
}

// play runs a script in one PowerShell, which is far cheaper than a job for each case.
func (h *host) play(text string) string {
	h.t.Helper()
	h.write("play.ps1", text)
	stdout, stderr, code := h.Run(h.t, "powershell.exe -NoProfile -NonInteractive -File play.ps1")
	if code != 0 {
		h.t.Fatalf("exit code %d: %s%s", code, stdout, stderr)
	}
	return strings.ReplaceAll(stdout, "\r\n", "\n")
}
