package scenario

import (
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
)

// attempts runs a payload whose attempts exit with these codes. One that has none stays.
func (u *user) attempts(name, codes string, flags ...string) *call {
	u.Helper()
	return u.run(append(append(flags, "-n", name, u.script("attempts")), strings.Fields(codes)...)...)
}

func retries(u *user) {
	flags := []string{"--wait", "--once", "--ok-codes", "0,7", "--retries", "3", "--retry-delay", "100ms"}
	r := u.attempts("job", "3 194 7 9", flags...).gives(0, "outcome=started state=succeeded exit_code=7 stage=1 attempt=3")
	const log = "began 1.1\ncastoff: stage 1, attempt 2, after exit code 3\nbegan 1.2\ncastoff: stage 1, attempt 3, after exit code 194\nbegan 1.3"
	if got := strings.TrimSpace(strings.ReplaceAll(u.castoff("logs", "job").exits(0).out(), "\r\n", "\n")); got != log {
		u.Errorf("the log is\n%s\nwant\n%s", got, log)
	}
	if record := u.read(u.recordOf(r)); !strings.Contains(record, "\nretry 3 10 ") || !strings.Contains(record, "\nretry 194 20 ") {
		u.Errorf("the pause has not doubled:\n%s", record)
	}
	// Retries are no part of the request.
	u.attempts("job", "3 194 7 9", flags[:4]...).gives(0, "outcome=skipped run="+r.id())
	u.attempts("spent", "3 0 5", "--wait", "--ok-codes", "5", "--retries", "1", "--retry-delay", "10ms").gives(1, "state=failed exit_code=0 attempt=2")
}

func pauses(u *user) {
	flags := []string{"--retries", "2", "--retry-delay", "5m"}
	waiter := u.attempts("job", "3", append(flags, "--wait")...).await("retrying in ")
	r := u.json("status", "job").gives(0, "state=running reason~retrying attempt=1 exit_code=")
	u.attempts("job", "3", flags...).gives(0, "outcome=kept run="+r.id())
	u.json("stop", "job").gives(0, "state=stopped attempt=1")
	waiter.gives(1, "state=stopped attempt=1")

	u.attempts("limited", "3", append(flags, "--wait", "--time-limit", "2s")...).gives(1, "state=timed_out attempt=1")
}

// laterAttempt checks that what is asked of a payload is asked of its current attempt.
func laterAttempt(u *user) {
	flags := []string{"--retries", "5", "--retry-delay", "10ms"}
	r := u.attempts("job", "3", append(flags, "--ready", "log:began 1.2")...).gives(0, "state=running attempt=2 reason=")
	// The first attempt's line does not count, nor does castoff's.
	for _, text := range strings.Split(u.pick("began 1.1,attempt 2", "began 1.1"), ",") {
		u.attempts("job", "3", "--ready", "log:"+text, "--start-timeout", u.pick("5s", "40s")).gives(124, "outcome=kept")
	}
	u.living("job")
	u.json("stop", "job").gives(0, "state=stopped attempt=2 pid="+r.get("pid"))
	u.living()
}

func TestRetriesOnEachShell(t *testing.T) {
	t.Parallel()
	onEachShell(t, nil, func(u *user) {
		// A payload that signals its own group is no shutdown.
		const line = `echo "$CASTOFF_ATTEMPT" >>began; [ "$CASTOFF_ATTEMPT" = 3 ] || kill 0`
		u.provision(u.generate("--retries", "2", "--retry-delay", "10ms", "-n", "job", "-c", line)).exits(0)
		u.json("wait", "job").gives(0, "state=succeeded attempt=3")
		sandbox.Until(u, "three attempts", func() bool { return u.read("began") == "1\n2\n3\n" })
	})
}
