package control

import (
	"errors"
	"net"
	"os"
)

// OpenSSH for Windows has no control sockets.

func checkOwner(string) error { return errors.ErrUnsupported }

func sendFile(*net.UnixConn, *os.File) error { return errors.ErrUnsupported }
