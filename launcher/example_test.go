//go:build unix

package launcher_test

import (
	"context"
	"fmt"
	"os"

	"github.com/castoff-cli/castoff/launcher"
	"github.com/castoff-cli/castoff/transport/local"
)

// This starts a job in place and follows it to its end. For another machine,
// give the Host a Dialer from transport/ssh or transport/winrm.
func Example() {
	dir, err := os.MkdirTemp("", "castoff")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()

	plan, err := launcher.NewPlan(launcher.Request{
		Name: "greet",
		Line: `echo "hello, $WHO"`,
		Env:  []string{"WHO=world"},
	})
	if err != nil {
		panic(err)
	}

	ctx := context.Background()
	host := &launcher.Host{Dialer: local.Dialer{}, Dir: dir}
	defer func() { _ = host.Close() }()
	launch, err := host.Launch(ctx, plan)
	if err != nil {
		panic(fmt.Sprint(launch.Outcome, err, launcher.Hint(err)))
	}
	fmt.Println(launch.Outcome)

	run, err := host.Logs(ctx, launcher.Ref{Name: "greet"}, os.Stdout, launcher.LogOptions{Follow: true})
	if err != nil {
		panic(err)
	}
	fmt.Println(run.State, *run.ExitCode)
	// Output:
	// started
	// hello, world
	// succeeded 0
}
