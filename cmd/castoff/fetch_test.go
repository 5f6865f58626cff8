//go:build unix

package main

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
)

// sendResults sends one good file, and then what its user name says.
func sendResults(ctx context.Context, s *simulated) {
	file := func(size int, path, data string) bool {
		s.say(fmt.Sprintf("entry file %d %s", size, path), "data 0")
		_, err := io.WriteString(s.Stdout, data)
		return err == nil
	}
	s.say("hello 1 unix")
	s.report("record exit 0 1700000001 200", "output "+hex.EncodeToString([]byte("k="+forgery+"\nm<<E\n1\nEND\nE\n"))+".")
	if s.verb == "fetch" {
		file(4, "/report/", "good")
	}
	switch s.User {
	case "climbs":
		file(4, "/../good@sim/report/", "evil")
	case "encoded":
		file(4, hex.EncodeToString([]byte("/../../escaped/")), "evil")
	case "absolute":
		file(4, "//report/", "evil")
	case "link":
		s.say("entry link 0 /up/")
	case "twice":
		file(4, "/report/", "evil")
	case "short":
		file(9, "/half/", "evil")
	case "huge":
		file(1<<50, "/huge/", "evil")
	case "endless":
		for _, err := io.WriteString(s.Stdout, "x"); err == nil; {
			_, err = io.WriteString(s.Stdout, strings.Repeat("evil", 8000))
		}
	case "many":
		for heard := true; heard; {
			heard = s.say("entry omitted 0 /link/")
		}
	case "cut":
		return
	case "slow":
		file(9, "/half/", "evil")
		<-ctx.Done()
	}
	s.say("done")
}

func (c *client) filesBelow(dir string) (paths []string) {
	_ = filepath.WalkDir(filepath.Join(c.home, dir), func(path string, _ fs.DirEntry, _ error) error { // It may be changing.
		paths = append(paths, strings.TrimPrefix(path, c.home+"/"))
		return nil
	})
	return paths
}

func TestFetchFromHostileHosts(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	c.simulate(sendResults)
	users := strings.Fields("good climbs encoded absolute link twice short huge endless many cut")
	k := c.exits(125, "fetch --json --max-size 1M job top/out -H", strings.Join(users, "@sim,")+"@sim")
	for _, r := range k.results(len(users)) {
		if (r.Error == "") != (r.Host == "good@sim") {
			t.Errorf("%+v", r)
		}
	}
	got, _ := os.ReadFile(c.home + "/top/out/good@sim/report")
	if left := c.filesBelow("top"); string(got) != "good" || !slices.Equal(left, []string{"top", "top/out", "top/out/good@sim", "top/out/good@sim/report"}) {
		t.Errorf("the report holds %q, among %q", got, left)
	}
}

func TestInterruptedFetchLeavesNothing(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	c.simulate(sendResults)
	k := c.command("fetch -H slow@sim job out").start()
	sandbox.Until(t, "half a file", func() bool { return strings.Contains(fmt.Sprint(c.filesBelow("out")), "/half") })
	if err := k.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if k.exits(130); len(c.filesBelow("out")) != 1 {
		t.Errorf("it left %q", c.filesBelow("out"))
	}
}

func TestOutputsStayData(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	c.simulate(sendResults)
	const escaped = `\x1b[2K\x1b]0;title\x07\x0dgood@sim: job failed\u009b1A`
	for line, want := range map[string]string{
		"-H a@sim job k":                       forgery + "\n",
		"-H a@sim job":                         "k=" + escaped + "\nm<<END1\n1\nEND\nEND1\n",
		"-H a@sim -H b@sim --parallel 1 job m": "a@sim: 1\na@sim: END\nb@sim: 1\nb@sim: END\n",
	} {
		if got := c.exits(0, "output "+line).stdout.String(); got != want {
			t.Errorf("output %s printed %q, want %q", line, got, want)
		}
	}
	if got := c.exits(125, "output -H a@sim job other").stdout.String(); got != "" {
		t.Errorf("a missing key printed %q", got)
	}
}

func TestHostVarsAreCheckedBeforeAnythingConnects(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	server := c.simulate(confirmLaunch)
	writeFile(t, c.home+"/hosts.csv", "host,role,big,CASTOFF_RUN\na@sim,hunter2,1,1\nb@sim,,"+strings.Repeat("hunter2", 15000)+",1\n")
	for flags, want := range map[string]string{
		"-i hosts.csv --host-var role":                 `role has no value for "b@sim"`,
		"-i hosts.csv --host-var big":                  "b@sim: --host-var: the arguments and environment exceed the limit",
		"-i hosts.csv --host-var CASTOFF_RUN":          "castoff sets CASTOFF_RUN itself",
		"-i hosts.csv --host-var role=hunter2":         "takes names",
		"-i hosts.csv --host-var role -e role=hunter2": "both -e and --host-var",
		"--local --host-var role":                      "needs an inventory",
	} {
		if got := c.exits(125, "run -n job -c true "+flags).stderr.String(); !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %.300q, want %q", flags, got, want)
		}
	}
	if server.Connections() != 0 {
		t.Error("a host was called")
	}
}
