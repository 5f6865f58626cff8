package launcher

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/castoff-cli/castoff/internal/host/protocol"
)

// settings is the request as the host programs get it, apart from its payload.
// usualSettle is the default on their system.
func (r *Request) settings(usualSettle time.Duration) []protocol.Field {
	ready, readyValue, _ := strings.Cut(r.Ready, ":")
	var readyAddress string
	if at, err := netip.ParseAddrPort(readyValue); ready == "port" && err == nil {
		readyAddress, readyValue = at.Addr().String(), fmt.Sprint(at.Port())
	}
	var retryDelay time.Duration
	if r.Retries > 0 {
		retryDelay = cmp.Or(r.RetryDelay, defaultRetryDelay)
	}
	return []protocol.Field{
		protocol.Text("cwd", r.Cwd),
		protocol.Flag("files_beside", r.Script != nil && (len(r.Files) > 0 || r.FS != nil)),
		protocol.Flag("login", r.Login),
		protocol.Flag("system", r.System),
		protocol.Text("detach", r.Detach),
		protocol.Duration("heartbeat", r.Heartbeat),
		protocol.Duration("settle", cmp.Or(r.Settle, usualSettle)),
		protocol.Duration("start_timeout", r.StartTimeout),
		protocol.Duration("time_limit", r.TimeLimit),
		protocol.Duration("idle_limit", r.IdleLimit).UnlessZero(),
		protocol.Number("log_limit", r.LogLimit).UnlessZero(),
		protocol.Text("ready", ready),
		protocol.Text("ready_value", readyValue),
		protocol.Text("ready_address", readyAddress),
		protocol.Text("if_running", r.IfRunning),
		protocol.Flag("once", r.Once),
		protocol.Text("once_mode", r.OnceMode),
		protocol.Text("group", r.Group),
		protocol.Number("slots", max(r.Slots, 1)),
		protocol.Flag("attempts", len(r.OKCodes)+r.Retries+r.Reboots > 0),
		protocol.Text("ok_codes", strings.Trim(fmt.Sprint(r.okCodes()), "[]")),
		protocol.Number("retries", r.Retries).UnlessZero(),
		protocol.Duration("retry_delay", retryDelay).UnlessZero(),
		protocol.Number("reboots", r.Reboots).UnlessZero(),
		protocol.Flag("force_reboot", r.ForceReboot),
	}
}

// okCodes are in order, with none twice.
func (r *Request) okCodes() (codes []uint32) {
	for _, code := range r.OKCodes {
		codes = append(codes, uint32(code))
	}
	slices.Sort(codes)
	return slices.Compact(codes)
}
