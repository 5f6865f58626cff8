package fleet

import (
	"cmp"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/castoff-cli/castoff/internal/fault"
	"github.com/castoff-cli/castoff/internal/inventory"
	"github.com/castoff-cli/castoff/launcher"
	"github.com/castoff-cli/castoff/transport"
)

// keptDialers bounds the memory of hosts that wait for their turn. The dialers of the others are made again.
const keptDialers = 1024

// vet finds what is wrong with any host's settings, so that no rollout stops half way
// for a reason that could have been known. It keeps what it has made in dialers.
func (c *Client) vet(hosts []inventory.Host, plan *launcher.Plan, dialers []transport.Dialer) error {
	errs := make([]error, len(hosts))
	var group errgroup.Group
	group.SetLimit(8) // An intricate ssh_config costs a process for each host.
	for i, h := range hosts {
		group.Go(func() error {
			dialer, err := c.dialer(h)
			if i < keptDialers {
				dialers[i] = dialer
			}
			if errs[i] = err; plan == nil {
				return nil
			}
			if err := plan.CheckHostEnv(cmp.Or(transport.OS(h.OS), c.config.OS), h.Env()); err != nil {
				errs[i] = fault.Join(errs[i], fault.Fieldf("HostVars", "--host-var: %w", err))
			}
			return nil
		})
	}
	_ = group.Wait() // The errors are in errs.
	return byCause(hosts, errs)
}

// byCause names each different error once, with the first of its hosts.
func byCause(hosts []inventory.Host, errs []error) error {
	const maxCauses = 20
	var firsts []int
	counts := map[string]int{}
	for i, err := range errs {
		if err == nil {
			continue
		}
		if counts[err.Error()]++; counts[err.Error()] == 1 {
			firsts = append(firsts, i)
		}
	}
	var causes []error
	for _, i := range firsts[:min(len(firsts), maxCauses)] {
		name := hosts[i].Name
		if more := counts[errs[i].Error()] - 1; more > 0 {
			name += fmt.Sprintf(" and %d more", more)
		}
		causes = append(causes, fmt.Errorf("%s: %w", name, errs[i]))
	}
	if len(firsts) > maxCauses {
		causes = append(causes, fmt.Errorf("and %d more errors of other hosts", len(firsts)-maxCauses))
	}
	return fault.Join(causes...)
}
