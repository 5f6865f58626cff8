package launcher

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/castoff-cli/castoff/internal/host/protocol"
)

// A Preview is what [Host.Launch] would do now.
type Preview struct {
	// Would is "start", "queue", "keep", "skip", "replace" or "refuse". It is empty if the host did not say.
	Would string
	// Run is the run that would be kept or replaced, or whose success would be counted.
	Run string
	// Differs is as in [Launch].
	Differs []string
}

// DryRun has the host make a launch's checks and its decision, and change nothing.
// A launch that would be refused is an error, as it is from [Host.Launch].
func (h *Host) DryRun(ctx context.Context, plan *Plan) (p Preview, err error) {
	if plan == nil || plan.Name() == "" {
		return p, errors.New("dry run: the plan does not come from NewPlan")
	}
	call := protocol.Call{Verb: protocol.Preview, Name: plan.Name(), Run: protocol.NewID()}
	if _, err = h.valuesFor(plan); err == nil {
		_, err = h.askWith(ctx, call, plan, 0, func() *exchange {
			return &exchange{patience: replyTimeout, onLine: p.take}
		})
	}
	switch {
	case errors.Is(err, ErrRefused):
		p.Would = "refuse"
	case err != nil:
		p = Preview{}
	case !slices.Contains([]string{"start", "queue", "keep", "skip", "replace"}, p.Would):
		p, err = Preview{}, fmt.Errorf("%w: it does not say what a launch would do", protocol.ErrGarbled)
	}
	return p, during("dry run of", plan.Name(), err)
}

func (p *Preview) take(kind, text string) {
	switch kind {
	case "would":
		p.Would, p.Run, _ = strings.Cut(text, " ")
	case "differs":
		p.Differs = strings.Fields(text)
	}
}
