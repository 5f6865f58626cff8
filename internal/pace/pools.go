package pace

import (
	"cmp"
)

const (
	// reservedFiles covers the standard streams, the runtime, an agent and bastions.
	reservedFiles = 32
	// filesPerHost covers the dearest connection: a child process and its pipes.
	filesPerHost = 4
	// maxWaiters bounds the memory of a wait. Hosts beyond it are polled.
	maxWaiters = 1024
	maxPolls   = 64
	// defaultParallel is how many hosts are called at once unless the user says.
	defaultParallel = 256
)

// Share divides the connections that the client can afford. Zero stands for the
// default of parallel, and for as many connections as the open-file limit allows.
func Share(parallel, connections int) (calls, watches, polls int) {
	total := cmp.Or(connections, (openFileLimit()-reservedFiles)/filesPerHost)
	calls = max(1, min(cmp.Or(parallel, defaultParallel), total/2))
	watches = max(1, total-calls)
	polls = max(1, min(maxPolls, watches/2))
	return calls, min(maxWaiters, watches-polls), polls
}
