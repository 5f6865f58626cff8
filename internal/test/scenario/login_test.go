package scenario

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/kballard/go-shellquote"

	"github.com/castoff-cli/castoff/internal/test/host/need"
	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
	"github.com/castoff-cli/castoff/internal/test/host/sshserver"
)

// A login describes a host behind the in-process SSH server.
type login struct {
	home, shell, path string
	env               []string
	// password, if set, is used in place of a key. The test gives it to castoff.
	password string
	// before is run by each session before the login shell, which through may wrap.
	before, through string
	// machine, if set, gives the host its own pids, mounts and name, and sets them up.
	machine string
	// unprivileged logs in to the machine as nobody.
	unprivileged bool
	method       string
}

func goHost(t *testing.T, l login) *host {
	t.Helper()
	if l.home == "" {
		l.home = scratch(t)
	}
	shell := cmp.Or(l.shell, "/bin/sh")
	env := slices.Concat([]string{"HOME=" + l.home, "SHELL=" + shell, "PATH=" + cmp.Or(l.path, systemPath)}, l.env)
	seen, enter := l.home, []string(nil)
	if l.machine != "" {
		pid := startMachine(t, l)
		seen = fmt.Sprintf("/proc/%d/root%s", pid, l.home)
		enter = []string{need.Program(t, "nsenter"), fmt.Sprint("--target=", pid), "--mount", "--uts", fmt.Sprintf("--pid=/proc/%d/ns/pid_for_children", pid)}
		if l.unprivileged {
			const nobody = 65534
			must(t, os.Chown(seen, nobody, nobody))
			enter = append(enter, fmt.Sprint("--setuid=", nobody), fmt.Sprint("--setgid=", nobody))
		}
		enter = append(enter, need.Program(t, "setsid"))
	}
	start := func(through string) []string {
		return slices.Concat(enter, []string{"/bin/sh", "-c", `cd "$HOME"` + "\n" + l.before + "\nexec " + through + ` "$@"`, "sh"})
	}
	wrapper := filepath.Join(scratch(t), "login")
	writeProgram(t, wrapper, "exec "+shellquote.Join(append(start(l.through), shell)...)+` "$@"`)

	server := sshserver.New(t, sshserver.Config{Home: l.home, Shell: wrapper, Env: env, Password: l.password})
	h := sshHost(t, "ops", server.Addr, server.KeyFile, l.home)
	h.seen, h.server, h.ask = seen, server, askDirectly(env, start("")...)
	h.method = "method"
	if l.method != "" {
		h.method += "=" + l.method
	}
	if l.password != "" {
		h.flags = slices.Replace(h.flags, 2, 4, "--host-key", server.Fingerprint)
	}
	return h
}

// startMachine returns the pid of a process that holds the namespaces. Their
// pid 1 reaps by ignoring CHLD.
func startMachine(t *testing.T, l login) int {
	t.Helper()
	sandbox.Require(t)
	holder := startCall(t, "/", []string{"HOME=" + l.home, "PATH=" + systemPath, "TMPDIR=" + os.TempDir()}, "",
		need.Program(t, "unshare"), "--mount", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc",
		"sh", "-ec", l.machine+"\necho booted; exec env --ignore-signal=CHLD sleep infinity")
	holder.await("booted").limit.Stop()
	return holder.process.Pid
}

func writeProgram(t *testing.T, path, script string) {
	t.Helper()
	// A fork elsewhere would hold the file open for writing, and so unfit to run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	must(t, os.WriteFile(path, []byte("#!/bin/sh\n"+script+"\n"), 0o755))
}

func bashLogin(t *testing.T) login {
	bin, bash := scratch(t), need.Program(t, "bash")
	must(t, os.Symlink(bash, filepath.Join(bin, "sh")))
	return login{shell: bash, path: bin + ":" + systemPath}
}

func busyBoxLogin(t *testing.T) login {
	bin := scratch(t)
	startCall(t, "/", nil, "", need.Program(t, "busybox"), "--install", "-s", bin).exits(0)
	return login{shell: filepath.Join(bin, "sh"), path: bin, method: "setsid"}
}

// noProcLogin has what castoff finds on macOS: bash as sh, perl, ps and sysctl,
// but no /proc, setsid, flock, timeout or sha256sum.
func noProcLogin(t *testing.T) login {
	bin, unshare := scratch(t), need.Program(t, "unshare")
	for name := range strings.FieldsSeq(`awk base64 basename bash cat chmod chown cksum cmp cp cut date dd df dirname env expr
		find grep head hostname id kill ln ls mkdir mkfifo mktemp mv nohup od perl printf readlink rm rmdir sed shasum sleep sort
		stty tail tee test touch tr true uname wc xargs`) {
		must(t, os.Symlink(need.Program(t, name), filepath.Join(bin, name)))
	}
	must(t, os.Symlink(need.Program(t, "bash"), filepath.Join(bin, "sh")))
	writeProgram(t, filepath.Join(bin, "ps"), fmt.Sprintf(`exec %s --mount-proc %s "$@"`, unshare, need.Program(t, "ps")))
	writeProgram(t, filepath.Join(bin, "netstat"), fmt.Sprintf(`exec %s --mount-proc %s netstat "$@"`, unshare, need.Program(t, "busybox")))
	writeProgram(t, filepath.Join(bin, "sysctl"), `[ "$*" = '-n kern.bootsessionuuid' ] && echo 6A1F0C52-93B7-4E0D-8C11-2F5D7E9A4B30`)
	return login{
		shell: filepath.Join(bin, "sh"), path: bin, method: "nohup",
		machine: `mount -t tmpfs none /proc; [ ! -e /etc/machine-id ] || mount --bind /dev/null /etc/machine-id`,
	}
}

func bashHost(t *testing.T) *host    { return goHost(t, bashLogin(t)) }
func busyBoxHost(t *testing.T) *host { return goHost(t, busyBoxLogin(t)) }
func noProcHost(t *testing.T) *host  { return goHost(t, noProcLogin(t)) }
