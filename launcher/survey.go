package launcher

import (
	"context"
	"strings"

	"github.com/castoff-cli/castoff/internal/host/protocol"
)

// A Survey is what a host says of itself.
type Survey struct {
	// System is the host's own description of its operating system.
	System string
	// Killer, if not empty, is what would end a job that has only left the process session.
	Killer string
	// Notes name whatever on the host could kill a job.
	Notes []string
	// SudoAsks says that sudo has wanted a password or a terminal, in any call so far.
	SudoAsks bool
}

// Survey asks the host about itself, and changes nothing there. It also settles [Host.OS].
func (h *Host) Survey(ctx context.Context) (s Survey, err error) {
	_, err = h.ask(ctx, protocol.Call{Verb: protocol.Survey}, 0, func(kind, text string) {
		switch key, value, _ := strings.Cut(text, " "); {
		case kind != "host":
		case key == "os":
			s.System = value
		case key == "killer":
			s.Killer = value
		case key == "note" && len(s.Notes) < maxMessages:
			s.Notes = append(s.Notes, value)
		}
	})
	s.SudoAsks = h.password != "" || h.terminal
	return s, err
}
