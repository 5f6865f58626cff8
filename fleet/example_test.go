//go:build unix

package fleet_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"
	"testing/fstest"

	"github.com/castoff-cli/castoff/fleet"
	"github.com/castoff-cli/castoff/launcher"
	"github.com/castoff-cli/castoff/transport/ssh"
)

// This starts a script over SSH and follows it to its end. The key, the known
// hosts, the script and its file are all in memory.
func Example_ssh() {
	client, err := fleet.New(fleet.Config{
		SSHConfig:      "none",
		KeyData:        []ssh.Key{{Private: []byte(os.Getenv("SSH_KEY"))}},
		KnownHostsData: []byte(os.Getenv("SSH_KNOWN_HOSTS")),
	})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = client.Close() }()
	host, err := client.Host(os.Getenv("WEB_1")) // such as ops@web-1
	if err != nil {
		log.Fatal(err)
	}

	plan, err := launcher.NewPlan(launcher.Request{
		Name:    "greet",
		Script:  []byte(`cat "$CASTOFF_FILES/motd"; echo "the key has ${#API_KEY} characters"`),
		FS:      fstest.MapFS{"motd": {Data: []byte("hello\n")}},
		Secrets: []string{"API_KEY=not-real"},
	})
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	launch, err := host.Launch(ctx, plan)
	if err != nil {
		log.Fatal(launch.Outcome, ": ", err, "\n", launcher.Hint(err))
	}
	run, err := host.Logs(ctx, launcher.Ref{Name: "greet", Run: launch.Run.ID}, os.Stdout, launcher.LogOptions{Follow: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(run.State)
	// Output:
	// hello
	// the key has 8 characters
	// succeeded
}

// This starts a line of PowerShell over WinRM with HTTPS, and waits for it.
func Example_winRM() {
	client, err := fleet.New(fleet.Config{
		Password:   os.Getenv("WINRM_PASSWORD"),
		CACertData: []byte(os.Getenv("WINRM_CA")),
	})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = client.Close() }()
	host, err := client.Host(os.Getenv("WIN_1")) // such as winrms://Administrator@win-1
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = host.Close() }()

	plan, err := launcher.NewPlan(launcher.Request{Name: "install", Line: "exit 3"})
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	if _, err := host.Launch(ctx, plan); err != nil {
		log.Fatal(err)
	}
	run, err := host.Wait(ctx, launcher.Ref{Name: "install"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(run.State, *run.ExitCode)
	// Output: failed 3
}

// This rolls a change over a fleet: one host first, and then ten at a time. It
// stops at the first failure, which here is on the first host.
func ExampleEach() {
	client, err := fleet.New(fleet.Config{
		SSHConfig:      "none",
		KeyData:        []ssh.Key{{Private: []byte(os.Getenv("SSH_KEY"))}},
		KnownHostsData: []byte(os.Getenv("SSH_KNOWN_HOSTS")),
	})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = client.Close() }()
	members, err := client.Select(fleet.Selection{Inventories: []string{os.Getenv("INVENTORY")}, Limits: []string{"web"}})
	if err != nil {
		log.Fatal(err)
	}
	plan, err := launcher.NewPlan(launcher.Request{Name: "upgrade", Line: "test -e release.tar", Once: true})
	if err != nil {
		log.Fatal(err)
	}

	pace := fleet.Pace{Batches: []int{1, 10}}
	errs := fleet.Each(context.Background(), members, pace, func(ctx context.Context, _ int, host *launcher.Host) error {
		launch, err := host.Launch(ctx, plan)
		run := launch.Run
		if err == nil && !run.State.Ended() {
			run, err = host.Wait(ctx, launcher.Ref{Name: run.Name, Run: run.ID})
		}
		return cmp.Or(err, run.Err())
	})
	for i, err := range errs {
		fmt.Printf("%s: %v\n", members[i].Name, err)
	}
	// Output:
	// web-1: upgrade failed with exit code 1
	// web-2: not tried: too many hosts have failed
	// web-3: not tried: too many hosts have failed
}

// An inventory need not be in a file, and an error names the field to mend.
func ExampleClient_Select() {
	client, err := fleet.New(fleet.Config{SSHConfig: "none"})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = client.Close() }()
	_, err = client.Select(fleet.Selection{Input: strings.NewReader("[web]\nweb-[1:3]\n"), Limits: []string{"db"}})
	if bad, ok := errors.AsType[*launcher.FieldError](err); ok {
		fmt.Println("check", bad.Field)
	}
	// Output: check Limits
}
