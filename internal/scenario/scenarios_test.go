//go:build unix

package scenario

import "testing"

// scenarios is what every kind of host must do alike.
var scenarios = []struct {
	name string
	play func(*user)
}{
	{"queue", queue},
	{"group", group},
	{"ready", ready},
	{"life", life},
	{"request", request},
	{"replace", replace},
	{"early-end", earlyEnd},
	{"payload-kinds", payloadKinds},
	{"encodings", encodings},
	{"stop-tree", stopTree},
	{"daemon", daemon},
	{"time-limit", timeLimit},
	{"killed-supervisor", killedSupervisor},
	{"launcher", generatedLauncher},
	{"check", check},
}

func TestScenarios(t *testing.T) {
	t.Parallel()
	kinds := map[string]func(*testing.T) *host{
		"local":    localHost,
		"go-ssh":   func(t *testing.T) *host { return goHost(t, login{}) },
		"openssh":  openSSHHost,
		"dropbear": dropbearHost,
		"busybox":  busyBoxHost,
		"bash":     bashHost,
		"no-proc":  noProcHost,
	}
	if h := namedHost(t); h != nil {
		kinds["named"] = func(*testing.T) *host { return h }
	}
	playAll(t, kinds)
}

// Each call keeps a core busy for seconds there, so no other test runs beside this one.
func TestScenariosOnWindows(t *testing.T) {
	playAll(t, map[string]func(*testing.T) *host{"ssh": windowsSSHHost, "winrm": winRMHost})
}

// A real host is reached only through castoff. This keeps that way working.
func TestScenarioWithoutLookingBehind(t *testing.T) {
	t.Parallel()
	h := goHost(t, login{})
	for _, play := range []func(*user){killedSupervisor, generatedLauncher} {
		play(newUser(t, hostByFlags(t, h.flags, h.env, false)))
	}
}

func playAll(t *testing.T, kinds map[string]func(*testing.T) *host) {
	for kind, start := range kinds {
		for _, s := range scenarios {
			t.Run(kind+"/"+s.name, func(t *testing.T) {
				t.Parallel()
				h := start(t)
				h.takeTurn(t)
				s.play(newUser(t, h))
			})
		}
	}
}
