package provider

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/castoff-cli/castoff/launcher"
)

// An ownership tells a resource's runs from others of the same job.
type ownership struct {
	// label is on every run that it has started, even one that no state has recorded.
	label string
	// run is the one in its state, which has no label if it was adopted.
	run string
}

func ownershipOf(state object) ownership {
	return ownership{cmp.Or(state.text("owner"), state.text("run_id")), state.text("run_id")}
}

func (o ownership) owns(run launcher.Run) bool {
	return run.ID == o.run || o.label != "" && run.Owner == o.label
}

func (o ownership) among(runs []launcher.Run) []launcher.Run {
	return slices.DeleteFunc(slices.Clone(runs), func(run launcher.Run) bool { return !o.owns(run) })
}

// daemons is a value for the attribute of that name.
func (o ownership) daemons(runs []launcher.Run) any {
	count := 0
	for _, run := range o.among(runs) {
		if count += run.Daemons; !run.State.Ended() {
			return nil
		}
	}
	return count
}

// isLive reports whether a launch of the same job would find the run in its way.
func isLive(run launcher.Run) bool { return !run.State.Ended() || run.Service && run.Daemons > 0 }

// A predecessor is what comes before a launch: the resource as it was, or the one that it replaces.
type predecessor struct {
	ownership
	// anew is set if none of its runs may stand for the new one.
	anew bool
	// removed is set if it has left nothing on the host.
	removed bool
}

func predecessorOf(state object) predecessor {
	return predecessor{ownership: ownershipOf(state), anew: state.text("outcome") == outcomeFailed}
}

// location tells one job from another, as far as the settings can.
func (s *settings) location() string {
	return strings.Join([]string{s.host, s.config.User, s.config.Jump, s.as, s.dir, s.request.Name}, "\n")
}

// lockJob keeps a launch and a destroy of one job apart. Terraform does both at once
// when a resource is renamed, or the elements of a count shift. The launch could
// then take as its own a run that is about to be removed. Calling unlock again does nothing.
func (v *visit) lockJob() (unlock func()) {
	found, _ := v.shared.locks.LoadOrStore(v.location(), new(sync.Mutex))
	lock := found.(*sync.Mutex)
	// An interrupt ends the holder's work too, so this needs no context.
	lock.Lock()
	return sync.OnceFunc(lock.Unlock)
}

// workspace is empty for the default one. The protocol does not name it, but a
// provider has Terraform's environment and working directory.
func workspace() string {
	selected, _ := os.ReadFile(filepath.Join(cmp.Or(os.Getenv("TF_DATA_DIR"), ".terraform"), "environment")) // Only a switch writes it.
	if name := cmp.Or(os.Getenv("TF_WORKSPACE"), strings.TrimSpace(string(selected))); name != "default" {
		return name
	}
	return ""
}
