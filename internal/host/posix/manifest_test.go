package posix

import (
	"fmt"
	"testing"

	"github.com/castoff-cli/castoff/internal/host/protocol"
)

func TestTheRequestHoldsABoundedShareOfSmallFiles(t *testing.T) {
	job, data := &protocol.Job{}, make([]byte, smallFile)
	const files, beyond = (inlineBytes + smallBytes) / smallFile, 7
	for i := range files + beyond {
		job.Files = append(job.Files, protocol.File{Path: fmt.Sprint(i), Data: data})
	}
	if _, rest := manifest(job, inlineBytes, quote); len(rest) != beyond {
		t.Errorf("%d files follow the request, want %d", len(rest), beyond)
	}
}
