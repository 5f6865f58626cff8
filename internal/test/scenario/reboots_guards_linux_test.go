package scenario

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
)

func TestRebootsRefuseWhatOthersCanChange(t *testing.T) {
	t.Parallel()
	s := bootSystemd(t)
	u := s.rebooter(t)
	u.ask(`ln -s /bin/true hop; ln -s /home/sudoer/hop /opt/chained
		install -D /bin/true /opt/team/tool; chmod g+w /opt/team
		ln -s ../opt/../bin/true /opt/direct`)
	for _, program := range []string{"/opt/chained", "/opt/team/tool"} {
		t.Run(program, func(t *testing.T) {
			s.rebooter(t).run("--reboots", "1", "--wait", "--exec", program).gives(125, "outcome=refused error~"+program)
		})
	}
	t.Run("a folder that anyone could make", func(t *testing.T) {
		s.as(t, "root", s.Addr).run("--reboots", "1", "--wait", "--dir", "/var/tmp/new", "--exec", "true").gives(125, "outcome=refused error~/var/tmp/new")
	})
	u.run("--reboots", "1", "--wait", "--exec", "/opt/direct").gives(0, "state=succeeded")

	u.ask(`install -d -o sudoer bin; install -o sudoer /bin/dash bin/own
		echo '#!/home/sudoer/bin/own' >/opt/script; echo '#!/usr/bin/env -S A=b dash -e' >/opt/by-env; chmod 755 /opt/script /opt/by-env`)
	u.save("own.sh", "#!/usr/bin/env /home/sudoer/bin/own\n")
	const ownPath = "PATH=/home/sudoer/bin:/usr/bin"
	for name, words := range map[string][]string{
		"a script's interpreter":   {"--exec", "/opt/script"},
		"the program after env":    {"--exec", "env", "A=b", "bin/own", "-c", ":"},
		"a name on the PATH":       {"-e", ownPath, "--exec", "own", "-c", ":"},
		"a folder early in PATH":   {"-e", ownPath, "--exec", "/opt/by-env"},
		"an uploaded script's env": {filepath.Join(u.folder, "own.sh")},
	} {
		t.Run(name, func(t *testing.T) {
			s.rebooter(t).run(append([]string{"--reboots", "1", "--wait"}, words...)...).gives(125, "outcome=refused error~/home/sudoer/bin/")
		})
	}
	u.run("--reboots", "1", "--wait", "-e", "PATH=/usr/bin:/home/sudoer/bin", "--exec", "/opt/by-env").gives(0, "state=succeeded")
}

// No unit mounts this job directory, so systemd cannot wait for it.
func TestBootHookWaitsForTheJobDirectory(t *testing.T) {
	t.Parallel()
	s := bootSystemd(t)
	u := s.rebooter(t)
	r := u.run("--reboots", "1", "stages.sh", "2").gives(0, "state=running")
	sandbox.Until(t, "the host to reboot itself", s.IsDown)
	dir := filepath.Join(s.Root, "home/sudoer/.castoff")
	must(t, os.Rename(dir, dir+".away"))
	s.Reset(t)
	sandbox.Until(t, "the hook to wait", func() bool {
		if u.ask("ls /var/lib/castoff 2>/dev/null || :") == "" {
			t.Fatal("the hook has removed itself")
		}
		return u.ask("journalctl -u castoff-"+r.id()+" | grep 'waiting for' || :") != ""
	})
	u.ask("mv .castoff.away .castoff")
	u.json("wait", "stages").gives(0, "state=succeeded stage=2")
	u.leavesNothing()
}

func TestResultsThatDoNotFitAreKept(t *testing.T) {
	t.Parallel()
	s := bootSystemd(t)
	u := s.rebooter(t)
	r := u.run("--reboots", "1", "-n", "big", "-c",
		`head -c 6000000 /dev/zero >"$CASTOFF_RESULTS/dump"; until [ -e small ]; do sleep 0.1; done`).gives(0, "state=running")
	u.ask(`run=$(echo .castoff/hosts/*/jobs/big/0*)
		mount -t tmpfs -o size=4m none /mnt && cp -a "$run/." /mnt && mount --bind /mnt "$run" && touch small`)
	u.json("wait", "big").gives(1, "state=lost")
	kept := "/var/lib/castoff/results-" + r.id()
	if got := u.ask("stat -c '%a' " + kept + "; wc -c <" + kept + "/dump; ls /mnt/results"); !slices.Equal(strings.Fields(got), []string{"700", "6000000"}) {
		t.Errorf("the kept folder's mode, its file's size and the run's own results are %q", got)
	}
	if log := u.ask("cat /mnt/log"); !strings.Contains(log, kept) {
		t.Errorf("the log does not say where the results are: %q", log)
	}
}
