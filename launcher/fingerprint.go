package launcher

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/castoff-cli/castoff/transport"
)

// Check reports why a host of that system, with that [Host.Sudo], would refuse the
// plan before it looked at anything of its own. With an empty os it passes a plan
// that either system would take.
func (p *Plan) Check(os transport.OS, sudo bool) error {
	if p.Name() == "" {
		return errors.New("the plan does not come from NewPlan")
	}
	_, _, err := p.job(os, sudo)
	if err != nil && os == "" && p.Check(transport.Windows, sudo) == nil {
		return nil
	}
	return err
}

// Fingerprint changes with whatever makes two requests different to [Keep] and
// Once, the files' contents included, and with nothing else. It is for a caller
// that wants to know of a change without asking a host, and stays the same in
// later releases. It is not the digest that a host keeps, which has a salt.
func (p *Plan) Fingerprint() string {
	if p.Name() == "" {
		return ""
	}
	h := sha256.New()
	// Every job can be made ready for Unix, which also evens out its line endings.
	if ready, err := p.unix(); err == nil {
		h.Write(ready.content)
	}
	_, _ = fmt.Fprintf(h, "%q %t", p.request.Cwd, p.request.System)
	for _, v := range p.env {
		if !v.Unhashed {
			_, _ = fmt.Fprintf(h, " %s=%q", v.Name, v.Value)
		}
	}
	return hex.EncodeToString(h.Sum(nil))
}
