package posix

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"github.com/castoff-cli/castoff/internal/host/protocol"
)

// portPatterns returns what grep -E finds of a listener that meets --ready port:, in
// /proc/net/tcp and in the lists of netstat and ss.
func portPatterns(job *protocol.Job) (inProc, inList string) {
	if job.Setting("ready") != "port" {
		return "", ""
	}
	port, _ := strconv.Atoi(job.Setting("ready_value")) // It has been validated.
	hex, text := []string{"[0-9A-F]+"}, []string{"[^[:space:]]*"}
	if address, err := netip.ParseAddr(job.Setting("ready_address")); err == nil {
		// No list shows whether IPv6's wildcard takes IPv4 too, and it usually does.
		serving := []netip.Addr{address, netip.IPv6Unspecified()}
		if address.Is4() {
			serving = append(serving, netip.IPv4Unspecified(), netip.AddrFrom16(address.As16()))
		}
		hex, text = nil, []string{`\*`}
		for _, a := range serving {
			hex = append(hex, inWords(a, binary.LittleEndian), inWords(a, binary.BigEndian))
			text = append(text, regexp.QuoteMeta(a.String()))
		}
	}
	return fmt.Sprintf(" (%s):%04X [0-9A-F]*:0000 0A ", strings.Join(hex, "|"), port),
		fmt.Sprintf(`[[:space:]]\[?(%s)]?(%%[^:]*)?[:.]%d[[:space:]]`, strings.Join(text, "|"), port)
}

// inWords spells an address as /proc does on a host with that byte order.
func inWords(a netip.Addr, order binary.ByteOrder) (text string) {
	for b := a.AsSlice(); len(b) > 0; b = b[4:] {
		text += fmt.Sprintf("%08X", order.Uint32(b))
	}
	return text
}
