package download

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"

	"github.com/castoff-cli/castoff/internal/host/protocol"
)

// stagePrefix starts the name of the folder in which files wait for Commit.
const stagePrefix = ".castoff-partial-"

func isStage(path string) bool { return strings.HasPrefix(strings.ToLower(path), stagePrefix) }

// ownStages begins the names of this machine's stages, which go on with a pid.
// Other machines may share the folder.
func ownStages() string {
	machine, _ := os.Hostname() // It is then empty.
	return fmt.Sprintf("%s%08x-", stagePrefix, crc32.ChecksumIEEE([]byte(machine)))
}

func newStageName() string { return fmt.Sprint(ownStages(), os.Getpid(), "-", protocol.NewID()) }

// removeAbandoned removes the stages of clients that were killed, and leaves those of clients at work.
func removeAbandoned(root *os.Root) {
	prefix := ownStages()
	stages, _ := fs.Glob(root.FS(), prefix+"*")
	for _, name := range stages {
		digits, _, _ := strings.Cut(name[len(prefix):], "-")
		if pid, err := strconv.Atoi(digits); err == nil && !isAlive(pid) {
			_ = root.RemoveAll(name)
		}
	}
}

// isAlive relies on FindProcess on Windows, which has no signal 0.
func isAlive(pid int) bool {
	process, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer func() { _ = process.Release() }()
	return !errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}
