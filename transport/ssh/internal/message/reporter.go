package message

import (
	"fmt"
	"sync"
)

// maxSameTopic keeps a file with a block for each of many hosts, or a fleet
// whose hosts all say something, from filling the screen.
const maxSameTopic = 3

// A Reporter tells the user what a client is doing. Its functions may be nil.
type Reporter struct {
	Warn, Log func(text string)

	mu     sync.Mutex
	told   map[string]bool
	topics map[string]int
}

// Logf adds a line to the verbose mode's trace.
func (r *Reporter) Logf(format string, args ...any) {
	if r.Log != nil {
		r.Log(Printable(fmt.Sprintf(format, args...)))
	}
}

// Warnf tells the user, once. Past a few warnings on one topic, the rest go to the log.
func (r *Reporter) Warnf(topic, format string, args ...any) {
	text := Printable(fmt.Sprintf(format, args...))
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.told == nil {
		r.told, r.topics = map[string]bool{}, map[string]int{}
	}
	if r.told[text] {
		return
	}
	r.told[text] = true
	switch r.topics[topic]++; {
	case r.Warn == nil || r.topics[topic] > maxSameTopic+1:
		r.Logf("%s", text)
	case r.topics[topic] > maxSameTopic:
		r.Warn(text + " (-v shows any more of this kind)")
	default:
		r.Warn(text)
	}
}
