//go:build unix

package hostkey

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// tryLock reports false if another process holds f's lock. A file system
// without locks counts as success.
func tryLock(f *os.File) bool {
	return !errors.Is(unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK)
}
