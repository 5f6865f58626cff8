package fleet

import (
	"context"
	"errors"
	"fmt"

	"github.com/castoff-cli/castoff/internal/fault"
	"github.com/castoff-cli/castoff/transport"
	"github.com/castoff-cli/castoff/transport/ssh"
)

// withoutPassword dials a host whose password the inventory has in a form that
// cannot be read. It says so only where that password might have got it in.
type withoutPassword struct {
	transport.Dialer
	unreadable error
}

func (d withoutPassword) Dial(ctx context.Context) (transport.Conn, error) {
	conn, err := d.Dialer.Dial(ctx)
	failure, ok := errors.AsType[*transport.DialError](err)
	if !ok || failure.Step != "login" || !errors.Is(err, ssh.ErrTakesPassword) {
		return conn, err
	}
	explained := *failure
	explained.Err, explained.Hint = fmt.Errorf("%w; %w", failure.Err, d.unreadable), fault.Hint(d.unreadable)
	return conn, &explained
}
