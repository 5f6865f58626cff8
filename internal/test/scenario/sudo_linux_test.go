package scenario

import (
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/test/host/systemd"
)

func (s systemdHost) must(t *testing.T, line string) string {
	t.Helper()
	output, err := s.Run(line)
	if err != nil {
		t.Fatalf("%s: %v\n%s", line, err, output)
	}
	return output
}

func TestSudoRefusals(t *testing.T) {
	t.Parallel()
	s := bootSystemd(t)
	const password = "sesame-7"
	// sshd would turn an expired account away itself, so these logins are local.
	s.must(t, `for u in outsider limited lectured expired stale; do useradd -m $u; echo $u:`+password+` | chpasswd; done
		chage -E 1 expired; chage -d 0 stale
		echo 'Incorrect use is logged, so think and try again.' >/etc/lecture
		printf '%s\n' 'limited ALL=(ALL) /bin/ls' 'lectured, stale ALL=(ALL) ALL' 'expired ALL=(ALL) NOPASSWD: ALL' \
			'Defaults lecture=always, lecture_file=/etc/lecture' >/etc/sudoers.d/more`)
	for _, c := range []struct{ user, password, words, hint string }{
		{"outsider", password, "outsider is not in the sudoers file", "sudoers"},
		{"limited", password, "is not allowed to execute", "sudoers"},
		{"lectured", "wrong", "Incorrect use is logged", "own password"},
		{"lectured", "", "a password is required", "CASTOFF_SUDO_PASSWORD"},
		{"expired", "", "account validation failure", "renew"},
		{"stale", password, "expired", "renew"},
	} {
		output, err := s.Run("cd /; HOME=/home/" + c.user + " CASTOFF_SUDO_PASSWORD=" + c.password + " setpriv --init-groups --reuid " + c.user +
			" --regid " + c.user + " castoff run --local --sudo -n a -c :")
		text, hint, _ := strings.Cut(output, "hint: ")
		if err == nil || !strings.Contains(text, c.words) || !strings.Contains(hint, c.hint) || strings.Contains(output, password) {
			t.Errorf("%s: got %v, %s\nwant %q, and %q in the hint", c.user, err, output, c.words, c.hint)
		}
	}

	t.Run("a rule for one program", func(t *testing.T) {
		s.must(t, `useradd -m narrow; echo narrow:`+password+` | chpasswd; echo 'narrow ALL=(root) NOPASSWD: /usr/bin/id' >/etc/sudoers.d/narrow`)
		const run = " HOME=/home/narrow setpriv --init-groups --reuid narrow --regid narrow castoff run --local --detach setsid --follow "
		for _, typed := range []string{"", password} {
			output, err := s.Run("cd /; CASTOFF_SUDO_PASSWORD=" + typed + run + "--sudo --exec /usr/bin/id -u")
			_, ending, found := strings.Cut(output, "end the command with: ")
			if err == nil || !found || !strings.Contains(output, "--sudo needs the right to run sh") {
				t.Fatalf("got %v, %s", err, output)
			}
			ending, _, _ = strings.Cut(ending, "\n")
			if output := s.must(t, "cd /;"+run+ending); !strings.Contains("\n"+output+"\n", "\n0\n") || !strings.Contains(output, " id ") {
				t.Errorf("with %s, the job id did not run as root:\n%s", ending, output)
			}
		}
	})

	t.Run("a wrong password is not sprayed", func(t *testing.T) {
		s.must(t, `echo 'Defaults logfile=/var/log/sudo, loglinelen=0' >/etc/sudoers.d/log`)
		u := s.as(t, "asked", s.Addr)
		address, port, _ := strings.Cut(s.Addr, ":")
		fleet := u.save("fleet.ini", "[all]\nn[1:6] ansible_user=asked ansible_host="+address+" ansible_port="+port+"\n")
		u.env = []string{"CASTOFF_SUDO_PASSWORD=wrong"}
		u.castoff("run", "--sudo", "-i", fleet, "-n", "a", "-c", ":").exits(125).says("is not sent again")
		if tries := s.must(t, "grep -c 'incorrect password' /var/log/sudo"); tries != "3" {
			t.Errorf("sudo rejected %s passwords; want 3", tries)
		}
		u.env = []string{"CASTOFF_SUDO_PASSWORD=" + systemd.Password}
		u.castoff("run", "--sudo", "-i", fleet, "-n", "a", "--once", "-c", "sleep 600").exits(0)
	})
}
