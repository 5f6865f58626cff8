package powershell

import (
	"bytes"
	"context"
	"errors"
	"io"
	"testing"

	"github.com/castoff-cli/castoff/internal/host/protocol"
	"github.com/castoff-cli/castoff/transport"
)

// recorder is a connection that notes what it is given.
type recorder struct {
	transport.Conn
	uploadErr error
	uploaded  []byte
	commands  []transport.Command
}

func (r *recorder) Upload(_ context.Context, name string, data io.Reader) (string, error) {
	r.uploaded, _ = io.ReadAll(data)
	return `C:\Users\x\` + name, r.uploadErr
}

func (r *recorder) Exec(_ context.Context, c transport.Command) (int, error) {
	r.commands = append(r.commands, c)
	return 0, nil
}

func secretCall(commit bool) *protocol.Call {
	return &protocol.Call{
		Verb: protocol.Launch, Mark: "m", Name: "job", Commit: func() bool { return commit }, Progress: func() {},
		Job: &protocol.Job{
			Line: "hush-line", Args: []string{"hush-argument"}, Env: []protocol.Variable{{Name: "A", Value: "hush-value"}},
			Files: []protocol.File{{Path: "key", Data: []byte("hush-file")}},
		},
	}
}

func TestAbandonedUploadHoldsNoSecret(t *testing.T) {
	for _, verb := range []protocol.Verb{protocol.Launch, protocol.Preview} {
		conn, call := new(recorder), secretCall(false)
		call.Verb = verb
		_, err := Send(t.Context(), conn, call, io.Discard, io.Discard)
		if !errors.Is(err, transport.ErrNotSent) || len(conn.commands) > 0 {
			t.Errorf("%s: got %v after %d commands, want ErrNotSent and none", verb, err, len(conn.commands))
		}
		if len(conn.uploaded) == 0 || bytes.Contains(conn.uploaded, []byte("hush")) {
			t.Errorf("%s: the upload is empty, or holds a secret", verb)
		}
	}
}

func TestFailedUploadFallsBackToStdin(t *testing.T) {
	conn := &recorder{uploadErr: errors.New("the disk is full")}
	if _, err := Send(t.Context(), conn, secretCall(true), io.Discard, io.Discard); err != nil || len(conn.commands) != 1 || conn.commands[0].Stdin == nil {
		t.Errorf("got %v after %d commands, want one with input", err, len(conn.commands))
	}
}

// A launch is refused sooner, by its plan.
func TestSudoIsRefused(t *testing.T) {
	_, err := Send(t.Context(), new(recorder), &protocol.Call{Verb: protocol.Stop, Sudo: true}, io.Discard, io.Discard)
	if !errors.Is(err, transport.ErrNotSent) || !errors.Is(err, errSudo) {
		t.Errorf("got %v", err)
	}
}
