package cli

import (
	"slices"
	"strings"

	"github.com/castoff-cli/castoff/internal/envfile"
	"github.com/castoff-cli/castoff/launcher"
)

// markSecrets moves the variables of --secret from the request's Env to its Secrets.
// onHost leaves those that nothing gives for the host to look up.
func (a *app) markSecrets(r *launcher.Request, onHost bool) error {
	for _, name := range a.secrets {
		entry := name
		r.Env = slices.DeleteFunc(r.Env, func(given string) bool {
			if key, _, _ := strings.Cut(given, "="); key != name {
				return false
			}
			entry = given
			return true
		})
		if a.secretsUnread {
			continue
		}
		// Each host's own value fills in a bare name.
		entry, err := envfile.Complete("--secret", entry, onHost || slices.Contains(a.selection.HostVars, name))
		if err != nil {
			return err
		}
		r.Secrets = append(r.Secrets, entry)
	}
	// Bare names were left until it was known which of them are secrets.
	for i := 0; a.secretsUnread && i < len(r.Env); i++ {
		var err error
		if r.Env[i], err = envfile.Complete("env", r.Env[i], false); err != nil {
			return err
		}
	}
	return nil
}
