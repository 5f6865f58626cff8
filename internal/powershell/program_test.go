package powershell

import (
	"bytes"
	"context"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/protocol"
	"github.com/castoff-cli/castoff/transport"
)

// A program holds only some of the files, and PowerShell finds a missing
// function only on reaching the call.
func TestProgramsAreComplete(t *testing.T) {
	job := &protocol.Job{IfRunning: "replace", ReadyKind: "log"}
	launch := programFor(&protocol.Call{Verb: protocol.Launch, Job: job}, true)
	programs := map[string]program{"standalone": launch, "supervisor": {launch.shared, supervisorProgram()}}
	for verb := range verbFiles {
		programs[string(verb)] = programFor(&protocol.Call{Verb: verb, Job: job}, false)
	}
	cmdlets := []string{"Set-StrictMode", "New-CimInstance", "Invoke-CimMethod"}
	command := regexp.MustCompile(`\b[A-Z][a-z]+-[A-Z][a-z]\w*`)
	for name, p := range programs {
		text := strings.ToLower(p.shared + p.own)
		for _, used := range command.FindAllString(p.shared+p.own, -1) {
			if !strings.Contains(text, "function "+strings.ToLower(used)) && !slices.Contains(cmdlets, used) {
				t.Errorf("the program for %s lacks %s", name, used)
			}
		}
		if regexp.MustCompile(`[^\n -~]`).MatchString(text) {
			t.Errorf("the program for %s is not ASCII", name)
		}
	}
}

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
	conn := new(recorder)
	_, err := Send(t.Context(), conn, secretCall(false), io.Discard, io.Discard)
	if !errors.Is(err, transport.ErrNotSent) || len(conn.commands) > 0 {
		t.Errorf("got %v after %d commands, want ErrNotSent and none", err, len(conn.commands))
	}
	if len(conn.uploaded) == 0 || bytes.Contains(conn.uploaded, []byte("hush")) {
		t.Error("the upload is empty, or holds a secret")
	}
}

func TestFailedUploadFallsBackToStdin(t *testing.T) {
	conn := &recorder{uploadErr: errors.New("the disk is full")}
	if _, err := Send(t.Context(), conn, secretCall(true), io.Discard, io.Discard); err != nil || len(conn.commands) != 1 || conn.commands[0].Stdin == nil {
		t.Errorf("got %v after %d commands, want one with input", err, len(conn.commands))
	}
}

func TestSudoIsRefused(t *testing.T) {
	call := secretCall(true)
	call.Sudo = true
	_, sendErr := Send(t.Context(), new(recorder), call, io.Discard, io.Discard)
	_, err := Standalone(call)
	if !errors.Is(sendErr, transport.ErrNotSent) || !errors.Is(sendErr, errSudo) || !errors.Is(err, errSudo) {
		t.Errorf("got %v and %v", sendErr, err)
	}
}
