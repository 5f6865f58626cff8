package hostkey

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// tryLock reports false if another process holds f's lock. It locks a byte far
// past the end, because a lock on Windows also keeps readers out.
func tryLock(f *os.File) bool {
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	err := windows.LockFileEx(windows.Handle(f.Fd()), flags, 0, 1, 0, &windows.Overlapped{OffsetHigh: 1 << 30})
	return !errors.Is(err, windows.ERROR_LOCK_VIOLATION)
}
