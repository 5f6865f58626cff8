//go:build unix

package login

import (
	"os"

	"golang.org/x/sys/unix"
)

// openFIFO makes a named pipe, and opens both ends, so that neither waits for the other.
func openFIFO(path string) (*os.File, error) {
	if err := unix.Mkfifo(path, 0o600); err != nil {
		return nil, &os.PathError{Op: "mkfifo", Path: path, Err: err}
	}
	return os.OpenFile(path, os.O_RDWR, 0)
}
