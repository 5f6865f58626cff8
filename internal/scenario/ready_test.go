//go:build unix

package scenario

import (
	"fmt"
	"strings"

	"strconv"

	"github.com/castoff-cli/castoff/internal/testhost/sandbox"
)

func ready(u *user) {
	port := strconv.Itoa(sandbox.FreePort(u))
	listen := fmt.Sprintf(u.pick(
		`PATH=$PATH:/usr/bin perl -MIO::Socket -e '$s = IO::Socket::INET->new(Listen => 5, LocalAddr => "127.0.0.1:%s") or die; sleep 600' &`,
		`$listener = [Net.Sockets.TcpListener]::new([Net.IPAddress]::Loopback, %s); $listener.Start()`), port)
	u.write("beat", "from before the launch")

	// One run is not ready in time. It is left running, and later launches of the
	// same request wait on it, each for a condition that the test then makes true.
	late := u.hold("a", "--ready", "file:beat", "--start-timeout", u.pick("5s", "30s")).says("running")
	first := late.gives(124, "outcome=started state=running")
	for _, c := range []struct{ condition, cause, looks string }{
		{"log:open for [business].*", "echo 'open for [business].*'", ""},
		{"cmd:echo look >>looks; " + u.pick("test -e flag", "Test-Path flag"), "echo up >flag", "looks"},
	} {
		launch := u.hold("a", "--ready", c.condition)
		u.castoff("wait", "hold", "--timeout", "1s").exits(124)
		if c.looks != "" {
			sandbox.Until(u, "a second look", func() bool { return launch.ended() || strings.Count(u.read(c.looks), "\n") > 1 })
		}
		if launch.ended() {
			launch.fatal("ready too early")
		}
		u.tell("a", c.cause)
		launch.gives(0, "outcome=kept state=running run="+first.id())
	}
	u.tell("a", "exit 0")

	for _, c := range []struct{ role, condition, cause string }{
		{"file", "file:beat", "echo changed >beat"},
		{"port", "port:" + port, listen},
	} {
		launch := u.hold(c.role, "-n", c.role, "--ready", c.condition)
		u.awaitBegun(c.role)
		if launch.ended() {
			launch.fatal("ready too early")
		}
		u.tell(c.role, c.cause)
		launch.gives(0, "outcome=started state=running")
	}
	u.tell("file", "exit 0")
	u.hold("second", "-n", "second", "--ready", "port:"+port).gives(125, "outcome=refused error~"+port)
	u.json("stop", "port").gives(0, "state=stopped")
	u.castoff("run", "--settle", "0s", "--ready", "port:"+port, "--start-timeout", "10m", "-n", "bad", "-c", "echo sorry; exit 6").exits(6).says("sorry")
}
