//go:build unix

package control

import (
	"fmt"
	"net"
	"os"
	"syscall"
)

// checkOwner keeps scripts and secrets from a socket that another user has put in a shared folder.
func checkOwner(path string) error {
	info, err := os.Stat(path)
	if err == nil && int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return fmt.Errorf("%s belongs to another user", path)
	}
	return err
}

func sendFile(master *net.UnixConn, file *os.File) error {
	_, _, err := master.WriteMsgUnix([]byte{0}, syscall.UnixRights(int(file.Fd())), nil)
	return err
}
