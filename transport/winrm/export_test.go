package winrm

import "time"

// SetTimeouts shortens the waits that tests would otherwise have to sit out.
func (d *Dialer) SetTimeouts(operation, dead time.Duration) {
	d.operationTimeout, d.deadAfter = operation, dead
}
