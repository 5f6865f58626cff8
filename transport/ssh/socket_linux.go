package ssh

import (
	"syscall"

	"golang.org/x/sys/unix"
)

const canAcknowledgeNow = true

// acknowledgeNow turns off delayed ACKs, which the kernel keeps turning on.
// sshd holds a small packet back until its last one is acknowledged.
func acknowledgeNow(socket syscall.RawConn) {
	_ = socket.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_QUICKACK, 1) })
}

func unacknowledged(socket syscall.RawConn) int64 {
	var n uint32
	_ = socket.Control(func(fd uintptr) { n, _ = unix.IoctlGetUint32(int(fd), unix.SIOCOUTQ) })
	return int64(n)
}
