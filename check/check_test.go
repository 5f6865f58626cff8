package check

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/castoff-cli/castoff/launcher"
	"github.com/castoff-cli/castoff/transport"
)

var errAway = &transport.DialError{Step: "handshake", Err: errors.New("the host closed the connection")}

// leaving is a host that starts a job, and lets nobody in after its first connection.
type leaving struct{ dialled bool }

func (l *leaving) Dial(context.Context) (transport.Conn, error) {
	if l.dialled {
		return nil, errAway
	}
	l.dialled = true
	return l, nil
}

func (*leaving) OS() transport.OS { return transport.Unix }
func (*leaving) Close() error     { return nil }

func (*leaving) Exec(_ context.Context, c transport.Command) (int, error) {
	request, err := io.ReadAll(c.Stdin)
	reply := "hello 1 unix;done"
	if run := regexp.MustCompile(`req_run=\W*([0-9a-f]{16})`).FindSubmatch(request); run != nil {
		reply = fmt.Sprintf("hello 1 unix;run job %s;record created 1 b;record request d 5000 user;record launcher 1 1;record supervisor 2 2 setsid;"+
			"record payload 3 3 1;fact supervisor;fact payload;fact beat 1 0;end;outcome started %[1]s;done", run[1])
	}
	for line := range strings.SplitSeq(reply, ";") {
		_, _ = fmt.Fprintf(c.Stdout, "::%s:: %s\n", regexp.MustCompile(`[0-9a-f]{16}`).FindString(c.Line), line)
	}
	return 0, err
}

func TestCheckSaysThatItLeftItsProbe(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var warnings []string
		_, err := Run(t.Context(), &launcher.Host{Dialer: &leaving{}, OnWarning: func(text string) { warnings = append(warnings, text) }}, Options{})
		if !errors.Is(err, errAway) || len(warnings) != 1 || !strings.Contains(warnings[0], "castoff-check-") {
			t.Errorf("got %v, with the warnings %q", err, warnings)
		}
	})
}
