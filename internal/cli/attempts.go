package cli

import (
	"fmt"
	"strconv"
	"strings"
)

func (o *options) attemptFlags(g group) {
	r := &o.request
	g.add("ok-codes", "", exitCodes(&r.OKCodes), "the exit codes that count as success, such as 0,3010 (default 0)")
	g.add("retries", "", number(&r.Retries, 0), "start a failed payload again, at most N times in the run")
	g.add("retry-delay", "", positiveDuration(&r.RetryDelay), "pause for D before the first retry; it doubles, up to 5m (default 1s)")
	g.add("reboots", "", number(&r.Reboots, 0), "let the payload ask for N reboots by exiting with 194, or on Windows 3010 or 1641; it then starts again, with the next $CASTOFF_STAGE")
	g.toggle("force-reboot", "", &r.ForceReboot, "reboot at once, and do not wait up to 30m for other jobs and for block inhibitors")
}

// exitCodes takes hexadecimal too, in which Windows documents its codes. A leading zero is not octal.
func exitCodes(p *[]int64) *value {
	return &value{placeholder: "CODE[,CODE]", set: func(arg string) error {
		for word := range strings.SplitSeq(arg, ",") {
			base := 10
			digits, hex := strings.CutPrefix(strings.ToLower(strings.TrimSpace(word)), "0x")
			if hex {
				base = 16
			}
			code, err := strconv.ParseInt(digits, base, 64)
			if err != nil {
				return fmt.Errorf("%q is not an exit code such as 0, 3010 or 0x80240017", word)
			}
			*p = append(*p, code)
		}
		return nil
	}}
}
