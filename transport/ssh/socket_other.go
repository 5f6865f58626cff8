//go:build !linux

package ssh

import "syscall"

const canAcknowledgeNow = false

func acknowledgeNow(syscall.RawConn) {}

// unacknowledged is not known here, so what is written counts as delivered.
func unacknowledged(syscall.RawConn) int64 { return 0 }
