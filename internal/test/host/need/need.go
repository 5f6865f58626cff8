// Package need declares what a test requires of the machine. A test whose
// requirement is not met is left out, except in CI, where it fails.
package need

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Cache is the folder in which `make test` keeps the tools and hosts it sets up.
func Cache() string {
	if dir := os.Getenv("CASTOFF_TEST_CACHE"); dir != "" {
		return dir
	}
	return "/var/cache/castoff-test"
}

// Missing ends a test that cannot run without what. `make test` lists the
// lines that it logs.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("CI may leave nothing out, and this test needs %s", what)
	}
	t.Skipf("left out: needs %s", what)
}

// Soaking reports whether `make soak` runs the test, which may then take as long as it needs.
func Soaking() bool { return os.Getenv("CASTOFF_TEST_SOAK") != "" }

// Soak leaves a test that is too slow for CI to `make soak`. `make test` lists it.
func Soak(t testing.TB) {
	t.Helper()
	if !Soaking() {
		t.Skip("left to make soak")
	}
}

// Root requires that the test runs as root.
func Root(t testing.TB) {
	t.Helper()
	if os.Geteuid() != 0 {
		Missing(t, "root")
	}
}

// CurrentOpenSSH requires OpenSSH 10, which is newer than Debian's, and returns
// the folder of its programs.
func CurrentOpenSSH(t testing.TB) string {
	t.Helper()
	dir := filepath.Join(Cache(), "openssh", "bin")
	if _, err := exec.LookPath(filepath.Join(dir, "ssh")); err != nil {
		Missing(t, "OpenSSH 10")
	}
	return dir
}

// Program requires a program, and returns its path.
func Program(t testing.TB, name string) string {
	t.Helper()
	for _, candidate := range []string{filepath.Join(Cache(), "bin", name), name, "/usr/sbin/" + name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	Missing(t, name)
	return ""
}
