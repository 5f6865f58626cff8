package vm

import (
	"fmt"
	"net"
	"os"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/castoff-cli/castoff/internal/test/host/netns"
	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
)

func TestMain(m *testing.M) { sandbox.Main(m) }

// Boots are dear, so one host shows everything.
func TestHost(t *testing.T) {
	var h *Host
	t.Cleanup(func() {
		if h != nil && h.isOn() {
			t.Error("QEMU is left behind")
		}
	})
	h = New(t, Config{})
	expect := func(line, want string) {
		t.Helper()
		if got, err := h.Run(line); got != want || err != nil {
			t.Fatalf("%s: got %q, %v; want %q", line, got, err, want)
		}
	}
	expect("ls /root; ip route show default; systemctl is-system-running --wait", "running")
	assertIsolated(t, h)

	const noteBoot = "cat /proc/sys/kernel/random/boot_id >>boots"
	expect(noteBoot, "")
	h.Reboot(t)
	// Left to itself, the kernel would write the second file within half a minute.
	expect(noteBoot+" && sysctl -q vm.dirty_writeback_centisecs=0 && sync && echo unsynced >lost", "")
	h.Cut(t)
	if output, err := h.Run("echo on"); err == nil {
		t.Errorf("a host without power says %q", output)
	}
	h.Boot(t)
	expect(noteBoot+" && sort -u boots | wc -l && test ! -s lost", "3")

	for user, want := range map[string]string{"root": "root root\n", "sudoer": "sudoer root\n", "plain": "plain\n"} {
		login := *h.login
		login.User = user
		client, err := ssh.Dial("tcp", h.Addr, &login)
		must(t, err)
		session, err := client.NewSession()
		must(t, err)
		if got, err := session.Output("echo $(id -un; sudo -n id -un)"); string(got) != want || err != nil {
			t.Errorf("as %s: got %q, %v; want %q", user, got, err, want)
		}
		must(t, client.Close())
	}
}

func assertIsolated(t *testing.T, h *Host) {
	t.Helper()
	network, err := os.Open(fmt.Sprintf("/proc/%d/ns/net", h.qemu.Pid))
	must(t, err)
	defer func() { _ = network.Close() }()
	inside, err := network.Stat()
	must(t, err)
	outside, err := os.Stat("/proc/thread-self/ns/net")
	must(t, err)
	if os.SameFile(inside, outside) {
		t.Fatal("QEMU is in this machine's network")
	}
	var interfaces []net.Interface
	must(t, netns.Within(network, func() (err error) { interfaces, err = net.Interfaces(); return err }))
	for _, each := range interfaces {
		if each.Flags&net.FlagUp != 0 && each.Flags&net.FlagLoopback == 0 {
			t.Errorf("QEMU can use %s", each.Name)
		}
	}
}
