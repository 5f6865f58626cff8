//go:build unix

package main

import (
	"context"
	"io"
	"strings"
	"syscall"
	"testing"
	"unicode"
)

const forgery = "\x1b[2K\x1b]0;title\a\rgood@sim: job failed\u009b1A"

// misbehave answers as its user name says, and for as long as the client listens.
func misbehave(ctx context.Context, s *simulated) {
	flood := func(w io.Writer, text string) {
		for piece := strings.Repeat(text, 32<<10/len(text)); ctx.Err() == nil; {
			if _, err := io.WriteString(w, piece); err != nil {
				return
			}
		}
	}
	marked := "::" + s.mark + ":: "
	switch s.User {
	case "good":
		confirmLaunch(ctx, s)
	case "garbage":
		_, _ = io.WriteString(s.Stdout, "\x00\xff\n"+forgery+"\n") // The test sees what the client made of it.
	case "escapes":
		s.say("hello 1 unix", "warn "+forgery, "hint "+forgery, "error refused "+forgery)
	case "tail":
		s.say("hello 1 unix")
		s.report("record exit 3 1700000001 200", "tail "+forgery)
		s.say("outcome started "+s.run, "done")
	case "noise":
		flood(s.Stdout, "y\n")
	case "complaints":
		flood(s.Stderr, forgery)
	case "line":
		s.say("hello 1 unix")
		flood(s.Stdout, marked+"warn ")
	case "warnings":
		s.say("hello 1 unix")
		flood(s.Stdout, marked+"warn "+forgery+"\n")
	case "block":
		s.say("hello 1 unix", "run job "+s.run)
		flood(s.Stdout, marked+"tail "+forgery+"\n")
	}
}

func expectHarmless(t *testing.T, k *call) {
	t.Helper()
	for line := range strings.Lines(k.stdout.String() + k.stderr.String()) {
		if strings.ContainsFunc(line[:len(line)-1], unicode.IsControl) || strings.HasPrefix(line, "good@sim: job failed") {
			t.Fatalf("a host got this through: %.300q", line)
		}
	}
}

func TestHostileHostsHarmNoOther(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	c.simulate(misbehave)
	const run = "run --os unix --start-timeout 3s -n job -c true -H "
	const bad = "garbage@sim,escapes@sim,tail@sim,noise@sim,complaints@sim,line@sim,warnings@sim,block@sim"
	k := c.command(run + "good@sim," + bad).start()
	peak := k.watchMemory()
	k.exits(125)
	if megabytes, printed := peak(), len(k.stderr.String()); megabytes > 150 || printed > 100_000 {
		t.Errorf("the client grew to %.0f MB and printed %d bytes", megabytes, printed)
	}
	expectHarmless(t, k)
	k.expect(&k.stdout, "good@sim: job started", "escapes@sim: job refused", "tail@sim: job failed with exit code 3", "noise@sim: job unknown")
	k.expect(&k.stderr, `castoff: tail@sim: | \x1b[2K`, "hint: to see whether it started: castoff status -H noise@sim --os unix job --run ")
	if lines, started := strings.Count(k.stdout.String(), "\n"), strings.Count(k.stdout.String(), "job started"); lines != 9 || started != 1 {
		t.Errorf("%d lines, of which %d say started: %s", lines, started, k)
	}

	k = c.exits(125, run+"garbage@sim,escapes@sim,tail@sim --json")
	expectHarmless(t, k)
	if r := k.results(3)["escapes@sim"]; !strings.HasSuffix(r.Error, forgery) {
		t.Errorf("JSON should keep the host's text: %+v", r)
	}
}

func TestAnEndlessLogLine(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	c.simulate(func(ctx context.Context, s *simulated) {
		s.say("hello 1 unix")
		s.report()
		s.say("data 0")
		if s.User == "good" {
			_, _ = io.WriteString(s.Stdout, strings.Repeat("fine\n", 100)) // The test looks for it.
			<-ctx.Done()
		}
		for piece := strings.Repeat("x", 30_000) + forgery; ctx.Err() == nil; {
			_, _ = io.WriteString(s.Stdout, piece) // ctx ends with the session.
		}
	})
	k := c.command("logs -f job -H good@sim,endless@sim")
	pipe, w := io.Pipe()
	k.Stdout = w
	peak := k.start().watchMemory()
	if _, err := io.CopyN(io.Discard, io.TeeReader(pipe, &firstBytes{&k.stdout, 1 << 20}), 200<<20); err != nil {
		t.Fatal(err)
	}
	go func() { _, _ = io.Copy(io.Discard, pipe) }()
	if code := k.interrupt(syscall.SIGINT); code != 130 {
		t.Errorf("exit code %d", code)
	}
	_ = w.Close()
	if megabytes := peak(); megabytes > 100 {
		t.Errorf("200 MB of one line grew the client to %.0f MB", megabytes)
	}
	expectHarmless(t, k)
	for line := range strings.Lines(k.stdout.String()) {
		if line != "good@sim: fine\n" && !strings.HasPrefix(line, "endless@sim: ") {
			t.Fatalf("a line is not whole: %.100q", line)
		}
	}
}

// firstBytes keeps the writes that begin within the first so many bytes.
type firstBytes struct {
	w    io.Writer
	room int
}

func (f *firstBytes) Write(p []byte) (int, error) {
	if f.room <= 0 {
		return len(p), nil
	}
	f.room -= len(p)
	return f.w.Write(p)
}
