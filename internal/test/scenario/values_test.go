package scenario

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// treeOf returns the files below a folder by their paths. A folder's ends in a slash.
func treeOf(t *testing.T, dir string) map[string]string {
	t.Helper()
	tree := map[string]string{}
	must(t, filepath.WalkDir(dir, func(path string, e fs.DirEntry, err error) error {
		if name := strings.TrimPrefix(path, dir+"/"); err == nil && !e.IsDir() {
			tree[name] = readFile(t, path)
		} else if path != dir {
			tree[name+"/"] = ""
		}
		return err
	}))
	return tree
}

// fetches checks all that a fetch leaves in its host's folder.
func (u *user) fetches(want map[string]string, args ...string) *call {
	u.Helper()
	c := u.json("fetch", append(args, scratch(u.T))...)
	if got := treeOf(u.T, c.gives(0, "dir").get("dir")); !maps.Equal(got, want) {
		c.fatal("it fetched %q, want %q; or their contents differ", slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)))
	}
	return c
}

func (u *user) hasOutputs(r row, want map[string]any) {
	u.Helper()
	if got, _ := r["outputs"].(map[string]any); !maps.Equal(got, want) {
		u.Errorf("the outputs are %q, want %q", got, want)
	}
}

// values follows one run's values in and results out, until after it has been pruned.
func values(u *user) {
	const role = `it's "$secret-7"`
	name, binary := u.host.flags[1], strings.Repeat(everyByte(), 300)
	inventory := u.save("hosts.csv", "host,Role\n"+name+`,"`+strings.ReplaceAll(role, `"`, `""`)+"\"\n")
	flags := []string{"--once=ever", "-n", "job", "--file", u.save("binary", binary), "--host-var", "role"}
	launch := func() *call { return u.hold("a", append(flags, "-v", "-i", inventory)...) }
	outputs := map[string]any{"token": role + " on " + name + " é", "lines": "a=1\n\nb"}
	results := map[string]string{".hidden": "", "deep er/": "", "deep er/empty/": "", "deep er/é 100%.bin": binary}

	started := launch()
	first := started.gives(0, "outcome=started outputs=")
	assertNotIn(u.T, "the output", started.all(), "secret-7")
	assertNowhere(u.T, u.seen+"/.castoff", "secret-7")
	u.tell("a", readFile(u.T, "testdata/"+u.script("give")))
	u.awaitFile("given")
	if c := u.castoff("output", "job", "token").exits(0).says("CASTOFF_OUTPUT line 4"); c.stdout.String() != fmt.Sprintln(outputs["token"]) {
		c.fatal("want the bare value")
	}
	u.tell("a", "exit 0")
	u.hasOutputs(u.json("wait", "job").gives(0, "state=succeeded"), outputs)

	for number := 2; number <= 10; number++ {
		u.copyRun(first, number, "")
	}
	// As --log-limit leaves it.
	must(u.T, os.WriteFile(u.inJob("job", "*-"+first.id())[0]+"/log.0-4", []byte("old\n"), 0o600))
	// cmd.exe's echo keeps the space before >>.
	last := u.finish("job", u.pick(`echo plain=yes >> "$CASTOFF_OUTPUT"`, `echo plain=yes >> "%CASTOFF_OUTPUT%"`)).gives(0, "state=succeeded")
	u.hasOutputs(last, map[string]any{"plain": "yes"})
	if left := u.inJob("job", "*-"+first.id()+"/log*"); left != nil {
		u.Fatalf("the first run has not been pruned: %s", left)
	}
	u.hasOutputs(launch().gives(0, "outcome=skipped log_path= run="+first.id()), outputs)
	u.fetches(results, "job", "--run", first.id())

	// A launcher that finds the same value on the host makes the same request.
	script := u.generate(append(flags, u.script("hold"), "a")...)
	u.provision(u.pick(`role='it'\''s "$secret-7"'; export role`, "@set role="+role) + "\n" + script).exits(0).says("skipped").prints("  > lines<<END\n  > a=1\n")
	u.begun("a", 1)

	u.castoff("rm", "job", "--run", first.id()).exits(0)
	if left := u.inJob("job", "*-"+first.id()); left != nil {
		u.Errorf("rm left %s", left)
	}
}

func TestOddResultsAreFetchedOrNamed(t *testing.T) {
	t.Parallel()
	onEachShell(t, nil, func(u *user) {
		u.finish("job", `cd "$CASTOFF_RESULTS"; for name in '*' '-n' '..a' ' a ' 'a\b' "$(printf 'a\nb\r')" "$(printf 'c\r')" "$(printf '\377')"; do
				echo x >"./$name"; done
			echo x >run; chmod +x run; ln -s /etc/passwd file-link; ln -s /etc folder-link; ln -s nowhere broken; mkfifo pipe`).exits(0)
		want := map[string]string{}
		for _, name := range []string{"*", "-n", "..a", " a ", `a\b`, "a\nb\r", "c\r", "\xff", "run"} {
			want[name] = "x\n"
		}
		u.castoff("fetch", "job", "whole").exits(125).says("link", "--partial")
		c := u.fetches(want, "--partial", "job").says(`"file-link" cannot be fetched`, `"folder-link"`, `"broken"`, `"pipe"`)
		if info, err := os.Stat(c.gives(0, "files=9 bytes=18").get("dir") + "/run"); err != nil || info.Mode()&0o100 == 0 {
			u.Errorf("the program cannot be run: %v", err)
		}
		u.castoff("fetch", "job", "small", "--partial", "--max-size", "17").exits(125).says("--max-size")
		if left := treeOf(u.T, filepath.Join(u.folder, "small")); len(left) > 0 {
			u.Errorf("a failed fetch left %q", left)
		}

		u.finish("job", `rmdir "$CASTOFF_RESULTS"; ln -s /etc "$CASTOFF_RESULTS"; { echo a=1; yes b=2 | head -n 99999; echo c=3; } >"$CASTOFF_OUTPUT"`).
			says("64 KiB").gives(0, "outputs=")
		u.castoff("fetch", "job", "out").exits(125).says("link")
		u.castoff("output", "job", "a").exits(125).says(`no output "a"`, "64 KiB")
	})
}

// What has been retained goes once its request has succeeded again.
func TestRetainedRunsDoNotPileUp(t *testing.T) {
	t.Parallel()
	u := newLogin(t, goHost(t, login{}))
	const line = `echo "$CASTOFF_RUN" >"$CASTOFF_RESULTS/id"`
	first := u.finish("job", line).gives(0, "state=succeeded")
	for number := 2; number <= 10; number++ {
		u.copyRun(first, number, "")
	}
	u.finish("job", ":").exits(0)
	u.fetches(map[string]string{"id": first.id() + "\n"}, "job", "--run", first.id())
	u.fetches(map[string]string{}, "job")
	u.finish("job", line).exits(0)
	if left := u.inJob("job", "retained-*"); left != nil {
		t.Errorf("%s is kept for nothing", left)
	}
}
