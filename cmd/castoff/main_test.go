//go:build unix

package main

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
	"github.com/castoff-cli/castoff/internal/test/host/sshserver"
)

func TestMain(m *testing.M) {
	// The scenarios run this binary as castoff, so that -race covers the program.
	if filepath.Base(os.Args[0]) == "castoff" {
		main()
	}
	sandbox.Main(m)
}

func TestScenarios(t *testing.T) {
	self, err := os.Executable()
	bin := t.TempDir()
	if err = errors.Join(err, os.Symlink(self, filepath.Join(bin, "castoff"))); err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, "home")
			env.Setenv("HOME", home)
			env.Setenv("PATH", bin+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			env.Setenv("PLATFORM", runtime.GOOS+"/"+runtime.GOARCH)
			return os.MkdirAll(filepath.Join(home, ".ssh"), 0o700)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "hosts": startHosts, "until": until, "capture": capture},
	})
}

// exits CODE PROGRAM ARG... is exec for a given exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// capture NAME PATTERN sets a variable to the pattern's group in the last standard output.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	found := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if found == nil {
		ts.Fatalf("no match for %s", args[1])
	}
	ts.Setenv(args[0], found[1])
}

// until FILE waits for a file to exist.
func until(ts *testscript.TestScript, _ bool, args []string) {
	if !eventually(func() bool { _, err := os.Stat(ts.MkAbs(args[0])); return err == nil }) {
		ts.Fatalf("%s never appeared", args[0])
	}
}

// hosts NAME... makes each name an SSH host whose home is $WORK/NAME. The name
// "down" refuses connections.
func startHosts(ts *testscript.TestScript, _ bool, names []string) {
	var config bytes.Buffer
	for _, name := range names {
		if name == "down" {
			config.WriteString(refusingEntry(name))
			continue
		}
		ts.Check(os.MkdirAll(ts.MkAbs(name), 0o700))
		server, err := sshserver.Start(sshserver.Config{Home: ts.MkAbs(name)})
		ts.Check(err)
		ts.Defer(server.Close)
		config.WriteString(configEntry(name, server.Port, server.KeyFile, server.KnownHosts))
	}
	ts.Check(os.WriteFile(filepath.Join(ts.Getenv("HOME"), ".ssh", "config"), config.Bytes(), 0o600))
}
