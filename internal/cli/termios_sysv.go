//go:build aix || linux || solaris

package cli

import "golang.org/x/sys/unix"

const getTermios = unix.TCGETS
