// Castoff starts a long-running script on Unix and Windows hosts, fully
// detached, and confirms its heartbeat before it disconnects.
package main

import (
	"os"

	"github.com/castoff-cli/castoff/internal/cli"
)

// version is set by a release build: -ldflags "-X main.version=1.2.3".
var version string

func main() { os.Exit(cli.Main(version, os.Args[1:])) }
