package fleet

import (
	"context"
	"errors"
	"testing"

	"github.com/castoff-cli/castoff/internal/inventory"
)

func TestAnUnreadablePasswordIsAnErrorOnlyOnceItIsAskedFor(t *testing.T) {
	vaulted := errors.New("vaulted")
	for want, c := range map[string]Config{
		"":      {},
		"given": {SudoPassword: "given"},
		"typed": {Prompt: func(context.Context, string) (string, error) { return "typed", nil }},
	} {
		host, err := (&Client{config: c}).open(&inventory.Host{Transport: inventory.Local, SudoPasswordError: vaulted}, nil)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := host.SudoPassword(t.Context()); got != want || errors.Is(err, vaulted) != (want == "") {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}

	dialer, err := new(Client).winrmHost(inventory.Host{Transport: inventory.WinRM, Address: "127.0.0.1", Port: 1, User: "ops", PasswordError: vaulted})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := dialer.Dial(t.Context()); !errors.Is(err, vaulted) {
		t.Errorf("WinRM: got %v", err)
	}
}
