//go:build unix

package cli

import (
	"errors"
	"os"
	"syscall"
)

const terminalIn, terminalOut = "/dev/tty", "/dev/tty"

func enableEscapes(*os.File) bool { return true }

func isClosedPipe(err error) bool { return errors.Is(err, syscall.EPIPE) }
