// Package sshd starts real OpenSSH and Dropbear servers on loopback, with
// temporary keys and configuration. They let in the test's own user, and
// change neither /etc nor any account.
package sshd

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/castoff-cli/castoff/internal/test/host/need"
)

// Config describes a server. The zero value takes one key, and has one
// Ed25519 host key.
type Config struct {
	// Home is the commands' HOME and SFTP's folder. The default is temporary.
	Home string
	// Env is added to the commands' environment. Dropbear sets its own PATH.
	Env []string
	// ServerEnv is added to the environment of OpenSSH's server itself.
	ServerEnv []string
	// Shell is the login shell, and Password the account's. Either needs root,
	// to give the server a private /etc/passwd. Only then is Home also the
	// folder in which OpenSSH starts commands.
	Shell, Password string
	// HostKeyTypes are among ed25519, ecdsa and rsa.
	HostKeyTypes []string
	// Current runs OpenSSH 10 in place of the system's, with its default
	// penalties for failed logins.
	Current bool
	// Lines go at the top of OpenSSH's sshd_config, so they outrank the rest.
	// {dir} stands for Server.Dir.
	Lines []string
	// Prepare runs when the keys exist, before the server starts.
	Prepare func(*Server)
}

// A Server is a running server, with the files that a client needs.
type Server struct {
	Addr           string // host:port
	Host           string
	Port           int
	User           string
	Home           string
	Dir            string            // holds the server's files
	KeyFile        string            // a private key that logs in
	AuthorizedKeys string            // which a test may rewrite at any time
	KnownHosts     string            // a known_hosts file with every host key
	HostKeys       map[string]string // private key files by type; add .pub for the public one
}

// Log is what the server has logged so far.
func (s *Server) Log() string {
	text, _ := os.ReadFile(filepath.Join(s.Dir, "log"))
	return string(text)
}

// Keygen runs ssh-keygen quietly, and returns what it prints.
func Keygen(t testing.TB, args ...string) string {
	t.Helper()
	return run(t, "ssh-keygen", append([]string{"-q"}, args...)...)
}

// OpenSSH starts sshd, which stops with the test.
func OpenSSH(t testing.TB, config Config) *Server {
	t.Helper()
	program := need.Program(t, "sshd")
	if config.Current {
		program = filepath.Join(need.CurrentOpenSSH(t), "sshd")
	}
	s := prepare(t, config)
	lines := append([]string{}, config.Lines...)
	for _, path := range s.HostKeys {
		lines = append(lines, "HostKey "+strconv.Quote(path))
	}
	env := "SetEnv " + strconv.Quote("HOME="+s.Home)
	for _, entry := range config.Env {
		env += " " + strconv.Quote(entry)
	}
	passwords := map[bool]string{true: "yes", false: "no"}[config.Password != ""]
	lines = append(lines, env, "AuthorizedKeysFile "+strconv.Quote(s.AuthorizedKeys), "PasswordAuthentication "+passwords,
		"Subsystem sftp internal-sftp -d "+strconv.Quote(s.Home), "ListenAddress 127.0.0.1", "PidFile none", "StrictModes no",
		"PermitRootLogin yes", "PermitUserRC no", "KbdInteractiveAuthentication no", "UseDNS no")
	if !config.Current && exec.Command(program, "-t", "-f", os.DevNull, "-h", s.HostKeys[hostKeyTypes(config)[0]], "-o", "PerSourcePenalties=no").Run() == nil {
		lines = append(lines, "PerSourcePenalties no") // every test comes from one address
	}
	file := filepath.Join(s.Dir, "sshd_config")
	write(t, file, strings.ReplaceAll(strings.Join(lines, "\n")+"\n", "{dir}", s.Dir))
	command := []string{program, "-D", "-e", "-f", file, "-p", "{port}"}
	if config.Shell != "" || config.Password != "" {
		command = s.withOwnAccount(t, config, command)
	}
	s.start(t, command, config.ServerEnv, "Server listening")
	return s
}

// Dropbear starts dropbear, which stops with the test. It needs root, since
// Dropbear finds authorized keys only through /etc/passwd.
func Dropbear(t testing.TB, config Config) *Server {
	t.Helper()
	command := []string{need.Program(t, "dropbear"), "-F", "-E", "-e", "-m", "-p", "127.0.0.1:{port}"}
	s := prepare(t, config)
	command = append(command, "-P", filepath.Join(s.Dir, "pid"))
	if config.Password == "" {
		command = append(command, "-s")
	}
	for _, path := range s.HostKeys {
		run(t, "dropbearconvert", "openssh", "dropbear", path, path+".dropbear")
		command = append(command, "-r", path+".dropbear")
	}
	s.start(t, s.withOwnAccount(t, config, command), config.Env, "Not backgrounding")
	return s
}

func hostKeyTypes(config Config) []string {
	if len(config.HostKeyTypes) == 0 {
		return []string{"ed25519"}
	}
	return config.HostKeyTypes
}

func prepare(t testing.TB, config Config) *Server {
	t.Helper()
	current, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{Host: "127.0.0.1", User: current.Username, Dir: t.TempDir(), HostKeys: map[string]string{}}
	s.Home = cmp.Or(config.Home, filepath.Join(s.Dir, "home"))
	s.KeyFile, s.KnownHosts = filepath.Join(s.Dir, "key"), filepath.Join(s.Dir, "known_hosts")
	s.AuthorizedKeys = filepath.Join(s.Home, ".ssh", "authorized_keys")
	if err := os.MkdirAll(filepath.Dir(s.AuthorizedKeys), 0o700); err != nil {
		t.Fatal(err)
	}
	Keygen(t, "-t", "ed25519", "-N", "", "-f", s.KeyFile)
	write(t, s.AuthorizedKeys, read(t, s.KeyFile+".pub"))
	for _, kind := range hostKeyTypes(config) {
		s.HostKeys[kind] = filepath.Join(s.Dir, "host_"+kind)
		bits := map[string]string{"rsa": "2048"}[kind]
		Keygen(t, "-t", kind, "-b", cmp.Or(bits, "256"), "-N", "", "-f", s.HostKeys[kind])
	}
	if config.Prepare != nil {
		config.Prepare(s)
	}
	return s
}

// withOwnAccount wraps command in a mount namespace in which root has the
// configured home, shell and password.
func (s *Server) withOwnAccount(t testing.TB, config Config, command []string) []string {
	t.Helper()
	need.Root(t)
	unshare := need.Program(t, "unshare")
	if exec.Command(unshare, "--mount", "true").Run() != nil {
		need.Missing(t, "mount namespaces")
	}
	shell, hash := "/bin/sh", "*"
	if config.Shell != "" {
		shell = need.Program(t, config.Shell)
	}
	if config.Password != "" {
		hash = strings.TrimSpace(run(t, "openssl", "passwd", "-6", "--", config.Password))
	}
	write(t, filepath.Join(s.Dir, "passwd"), fmt.Sprintf("%s:x:0:0::%s:%s\n%s", s.User, s.Home, shell, read(t, "/etc/passwd")))
	write(t, filepath.Join(s.Dir, "shadow"), fmt.Sprintf("%s:%s:19000::::::\n", s.User, hash))
	write(t, filepath.Join(s.Dir, "shells"), shell+"\n")
	const script = `for f in passwd shadow shells; do mount --bind "$0/$f" "/etc/$f" || exit; done; exec "$@"`
	return append([]string{unshare, "--mount", "--propagation", "private", "sh", "-c", script, s.Dir}, command...)
}

// start tries several ports, since another test may take a free one first.
func (s *Server) start(t testing.TB, command, env []string, ready string) {
	t.Helper()
	for range 5 {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		s.Addr, s.Port = listener.Addr().String(), listener.Addr().(*net.TCPAddr).Port
		_ = listener.Close()
		if s.launch(t, command, env, ready) {
			var known strings.Builder
			for _, path := range s.HostKeys {
				fmt.Fprintf(&known, "[%s]:%d %s", s.Host, s.Port, read(t, path+".pub"))
			}
			write(t, s.KnownHosts, known.String())
			return
		}
		if strings.Contains(s.Log(), "Missing privilege separation directory") {
			need.Missing(t, "sshd's privilege separation directory")
		}
	}
	t.Fatalf("%s did not start:\n%s", command, s.Log())
}

// launch learns from the log that the server is ready. A probe of the port
// would count as a failed login.
func (s *Server) launch(t testing.TB, command, env []string, ready string) bool {
	t.Helper()
	log, err := os.Create(filepath.Join(s.Dir, "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = log.Close() }()
	cmd := exec.Command(command[0])
	for _, word := range command[1:] {
		cmd.Args = append(cmd.Args, strings.ReplaceAll(word, "{port}", strconv.Itoa(s.Port)))
	}
	cmd.Stderr, cmd.Env, cmd.SysProcAttr = log, append([]string{"PATH=" + os.Getenv("PATH")}, env...), dieWithParent()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-exited
	})
	for deadline := time.After(time.Minute); !strings.Contains(s.Log(), ready); {
		select {
		case <-exited:
			return false
		case <-deadline:
			t.Fatalf("%s is not ready:\n%s", command, s.Log())
		case <-time.After(2 * time.Millisecond):
		}
	}
	return true
}

func run(t testing.TB, program string, args ...string) string {
	t.Helper()
	out, err := exec.Command(need.Program(t, program), args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, out)
	}
	return string(out)
}

func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t testing.TB, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}
