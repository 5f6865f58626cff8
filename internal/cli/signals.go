package cli

import (
	"os"
	"os/signal"
	"syscall"
	"time"
)

// echoWindow tells a second Ctrl-C from a copy of the first: timeout(1) and
// sudo pass on a signal that the process group has already had.
const echoWindow = 50 * time.Millisecond

// onSignals calls first on an interrupt, and second if the user insists. It
// returns a function that ends this.
func onSignals(first, second func()) (stop func()) {
	// With SIGPIPE caught, a closed pipe is an error that can be handled.
	// Ignoring it instead would be inherited by the jobs of --local.
	wanted := []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGPIPE}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		wanted = append(wanted, syscall.SIGHUP)
	}
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, wanted...)
	done := make(chan struct{})
	go func() {
		var firstAt time.Time
		for {
			select {
			case <-done:
				return
			case s := <-signals:
				switch {
				case s == syscall.SIGPIPE:
				case firstAt.IsZero():
					firstAt = time.Now()
					first()
				case s != syscall.SIGHUP && time.Since(firstAt) > echoWindow:
					second()
				}
			}
		}
	}()
	// The signals stay caught, so that a late one cannot replace the exit code.
	return func() { close(done) }
}
