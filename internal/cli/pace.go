package cli

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/castoff-cli/castoff/fleet"
	"github.com/castoff-cli/castoff/internal/fault"
	"github.com/castoff-cli/castoff/internal/pace"
	"github.com/castoff-cli/castoff/internal/units"
)

// pace is that of a verb that goes on past a failure, unless --max-failures says when to stop.
func (o *options) pace(hosts int) fleet.Pace {
	p := fleet.Pace{Parallel: o.parallel, Batches: o.batches.of(hosts), MaxFailures: cmp.Or(o.maxFailures.of(hosts), hosts)}
	if p.Batches == nil {
		p.Batches = []int{hosts}
	}
	return p
}

// rollout is the pace of run, which a failure in a batch ends. It refuses one that
// could not stop a bad change. hosts is zero if they could not be counted.
func (a *app) rollout(cmd *cobra.Command, hosts int) (fleet.Pace, error) {
	p := fleet.Pace{Parallel: a.parallel, Batches: a.batches.of(hosts), MaxFailures: a.maxFailures.of(hosts)}
	// Uncounted hosts most likely fit within the default --parallel.
	fit := hosts == 0 && !cmd.Flags().Changed("parallel")
	if hosts == 0 {
		hosts = math.MaxInt32
	}
	halts := a.maxFailures.set && a.maxFailures.of(hosts) < hosts
	waits := a.wait || a.follow || a.request.Ready != ""
	var errs []error
	if !waits && !cmd.Flags().Changed("settle") && (halts || a.batches != nil) {
		errs = append(errs, fault.Hintf("add --wait, for its job's end; or --ready CONDITION; or --settle 30s, to watch it for so long",
			"--batch and --max-failures need to know when a host is done"))
	}
	// A host that is waited for does not count against --parallel.
	if calls, _, _ := pace.Share(a.parallel, 0); halts && a.batches == nil && (waits || fit || calls >= hosts) {
		errs = append(errs, fault.Hintf("add --batch 1, or as many hosts as may be at risk at once",
			"--max-failures could stop nothing, as every host would start at once"))
	}
	return p, fault.Join(errs...)
}

// batches are the sizes of --batch.
type batches []threshold

func (b *batches) value() *value {
	return &value{placeholder: "N|P%[,...]", set: func(arg string) error {
		*b = nil
		for word := range strings.SplitSeq(arg, ",") {
			var size threshold
			if err := size.value().set(strings.TrimSpace(word)); err != nil {
				return err
			}
			if size.amount == 0 {
				return fmt.Errorf("%q is a batch with no host in it", word)
			}
			*b = append(*b, size)
		}
		return nil
	}}
}

// of returns the sizes for so many hosts. As with Ansible's serial, a share is of
// all the hosts and is rounded down, so that no more than that are at risk at once.
func (b batches) of(hosts int) (sizes []int) {
	for _, size := range b {
		if size.percent {
			size.amount = size.amount*float64(hosts)/100 + 1e-9
		}
		sizes = append(sizes, max(1, int(min(size.amount, math.MaxInt32))))
	}
	return sizes
}

// A threshold is a number of hosts, or a share of them.
type threshold struct {
	amount       float64
	percent, set bool
}

func (t *threshold) value() *value {
	return &value{placeholder: "N|P%", set: func(arg string) error {
		digits, percent := strings.CutSuffix(arg, "%")
		amount, err := strconv.ParseFloat(digits, 64)
		if err != nil || !units.IsDecimal(digits) || percent && amount > 100 || !percent && amount != math.Trunc(amount) {
			return fmt.Errorf("%q is neither a number of hosts nor a share such as 10%%", arg)
		}
		*t = threshold{amount, percent, true}
		return nil
	}}
}

// of returns the threshold for so many hosts, or 0 for none. Whoever writes 0
// tolerates no failure, so the first one counts.
func (t threshold) of(hosts int) int {
	switch {
	case !t.set:
		return 0
	case t.percent:
		return max(1, int(math.Ceil(t.amount*float64(hosts)/100-1e-9)))
	}
	return max(1, int(min(t.amount, math.MaxInt32)))
}
