//go:build linux

package posix

import (
	"context"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/castoff-cli/castoff/internal/test/host/need"
)

// A supervisor can answer before the launcher's timer has run its first command. A
// timer that missed its end would hold the launch for --start-timeout, and then fail it.
func TestALaunchersTimerCanBeEndedAtOnce(t *testing.T) {
	endsInEveryShell(t, "standalone/reply", `proc=1 req_start_timeout=12000 req_run=run
		is_child() { :; } # It takes long enough to hide the race.
		n=0; while [ $((n += 1)) -le 50 ]; do (start_timer); done`)
}

// Linux can leave a new child stopped if its group was stopped and continued during the fork.
func TestAStopWakesAHelperThatItsSupervisorWaitsFor(t *testing.T) {
	endsInEveryShell(t, "core/system core/record cleanup/sweep verbs/stop/end", `read_system; r_boot=$boot
		setsid sh -c 'sh -c "echo \$\$ >helper; kill -s STOP \$\$"; echo >concluded' >/dev/null 2>&1 &
		until [ -s helper ] && read -r pid <helper && look_up "$pid" && [ "$p_state" = T ]; do sleep_for 1; done
		look_up $! && r_supervisor="$! $p_start"
		end_supervisor "$PWD"
		[ -e concluded ] || { echo the supervisor was killed; kill -s KILL "$pid"; }`)
}

// A shutdown can catch a subshell between its start and its first command.
func TestAShieldedCommandRunsOnceThoughItsShellIsKilled(t *testing.T) {
	endsInEveryShell(t, "features/retries/attempts", `shield_helpers() {
			for signal in TERM HUP; do
				if mkdir "$signal"; then read -r pid _ </proc/self/stat && kill -s "$signal" "$pid"; fi
			done
		}
		work() { echo "$1" >>worked; return 3; }
		run_shielded work once 2>/dev/null
		got="$? $(cat worked) $(echo [A-Z]*)"
		[ "$got" = '3 once HUP TERM' ] || echo "$got"`)
}

// endsInEveryShell runs lines that use the functions of some files, and that must end silently within a minute.
func endsInEveryShell(t *testing.T, files, lines string) {
	var program strings.Builder
	for _, name := range strings.Fields("core/request core/shell core/clock core/process supervise/timer " + files) {
		program.WriteString(assemble("sh/" + name + ".sh"))
	}
	program.WriteString(shelter(variablesOf(program.String())))
	program.WriteString(lines + "\necho ended\n")
	for _, shell := range [][]string{{"dash"}, {"bash", "--posix"}, {"busybox", "sh"}, {"mksh"}} {
		t.Run(shell[0], func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			cmd := exec.CommandContext(ctx, need.Program(t, shell[0]), shell[1:]...)
			cmd.Stdin, cmd.SysProcAttr = strings.NewReader(program.String()), &syscall.SysProcAttr{Setpgid: true}
			cmd.Dir = t.TempDir()
			cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
			if output, err := cmd.CombinedOutput(); err != nil || string(output) != "ended\n" {
				t.Errorf("got %q, %v", output, err)
			}
		})
	}
}
