package cli

import (
	"fmt"
	"math"
	"strings"
)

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
