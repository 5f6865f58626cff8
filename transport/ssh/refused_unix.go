//go:build unix

package ssh

import "syscall"

const errRefused = syscall.ECONNREFUSED
