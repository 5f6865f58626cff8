package pace

import "testing"

func TestPoolsStayWithinTheConnections(t *testing.T) {
	for connections := 3; connections < 3000; connections++ {
		calls, watches, polls := Share(0, connections)
		if calls+watches+polls > connections || calls == 0 || polls == 0 || watches == 0 {
			t.Fatalf("%d connections became %d calls, %d watches and %d polls", connections, calls, watches, polls)
		}
	}
}
