package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/castoff-cli/castoff/internal/inventory"
	"github.com/castoff-cli/castoff/internal/textfile"
)

// checkHostFlags refuses what is wrong whichever hosts are selected.
func (a *app) checkHostFlags(cmd *cobra.Command) error {
	if a.quiet && a.verbose {
		return errors.New("-q and -v cannot be used together")
	}
	if !a.local {
		return nil
	}
	if len(a.hostArgs)+len(a.inventories)+len(a.limits) > 0 {
		return withHint("an inventory can name this machine with ansible_connection=local", "--local cannot be used with -H, -i or --limit")
	}
	for _, f := range changedFlags(cmd, groupLogin, groupTrust) {
		if f.Name != "os" {
			return fmt.Errorf("--%s does not apply to --local, which makes no connection", f.Name)
		}
	}
	if a.dir != "" {
		var err error
		if a.dir, err = absolute(a.dir); err != nil {
			return fmt.Errorf("--dir: %w", err)
		}
	}
	return nil
}

// selectHosts reads every file that the hosts need, and connects to nothing.
func (a *app) selectHosts(cmd *cobra.Command) (*selection, error) {
	s := &selection{app: a, password: os.Getenv("CASTOFF_PASSWORD"), sudoPassword: os.Getenv("CASTOFF_SUDO_PASSWORD")}
	if a.local {
		s.hosts = []inventory.Host{{Name: "local", Transport: inventory.Local}}
		return s, nil
	}
	if slices.Contains(a.inventories, "-") || slices.Contains(a.limits, "@-") {
		if err := a.claimStdin("the hosts"); err != nil {
			return nil, err
		}
	}
	if err := s.readPassword(); err != nil {
		return nil, fmt.Errorf("--password-file: %w", err)
	}
	var err error
	s.hosts, err = inventory.Select(inventory.Query{
		Hosts: a.hostArgs, Files: a.inventories, Limits: a.limits, Stdin: os.Stdin, Ignore: s.dispensable(cmd),
		// Even with -q: the wrong hosts may be about to be changed.
		Warn: func(text string) { a.screen.say(prefixLines("castoff: warning: ", text)) },
	})
	if err != nil {
		return nil, err
	}
	if err := s.checkTransportFlags(cmd); err != nil {
		return nil, err
	}
	return s, s.prepare()
}

func (s *selection) readPassword() (err error) {
	switch s.passwordFile {
	case "":
	case "-":
		if err = s.claimStdin("the password"); err == nil {
			s.password, err = textfile.ReadPasswordFrom("standard input", os.Stdin)
		}
	default:
		s.password, err = textfile.ReadPassword(s.passwordFile)
	}
	return err
}

// dispensable lists the settings that an inventory may hold in a form castoff cannot read.
func (s *selection) dispensable(cmd *cobra.Command) (settings inventory.Setting) {
	for setting, given := range map[inventory.Setting]bool{
		inventory.SettingsToConnect:   cmd.Name() == "hosts",
		inventory.SettingUser:         s.user != "",
		inventory.SettingPassword:     s.password != "",
		inventory.SettingSudoPassword: s.sudoPassword != "" || !s.sudo,
		inventory.SettingKey:          s.keys != nil,
		inventory.SettingOS:           s.os != "",
		inventory.SettingSSHOptions:   s.jump != "",
		inventory.SettingWinRMAuth:    s.winrmAuth != "",
		inventory.SettingCACert:       s.caCert != "",
		inventory.SettingInsecure:     s.insecure,
	} {
		if given {
			settings |= setting
		}
	}
	return settings
}

// checkTransportFlags catches a forgotten winrm://. With an inventory the same
// flags must serve every slice of it, whatever kinds of host that holds.
func (s *selection) checkTransportFlags(cmd *cobra.Command) error {
	if s.inventories != nil || s.limits != nil {
		return nil
	}
	if !s.has(inventory.WinRM, inventory.WinRMS) {
		for _, name := range []string{"winrm-auth", "ca-cert", "client-cert", "insecure", "allow-unencrypted"} {
			if cmd.Flags().Changed(name) {
				return withHint("write -H winrm://HOST or -H winrms://HOST; SSH's trust is set by --host-key-policy",
					"--%s applies only to WinRM, and no host uses it", name)
			}
		}
	}
	if !s.has(inventory.SSH) && s.hostKeys != nil {
		return withHint("WinRM's trust is set by --ca-cert", "--host-key applies only to SSH, and no host uses it")
	}
	return nil
}

func (s *selection) has(transports ...inventory.Transport) bool {
	return slices.ContainsFunc(s.hosts, func(h inventory.Host) bool { return slices.Contains(transports, h.Transport) })
}

// An endpoint is where a host's settings lead. It is a line of hosts --json.
type endpoint struct {
	Host      string              `json:"host"`
	Transport inventory.Transport `json:"transport"`
	Address   string              `json:"address,omitempty"`
	Port      int                 `json:"port,omitempty"`
	User      string              `json:"user,omitempty"`
	Error     string              `json:"error,omitempty"`
	Hint      string              `json:"hint,omitempty"`
}

func (a *app) listHosts(cmd *cobra.Command, args []string) error {
	if err := noArguments(cmd, args); err != nil {
		return err
	}
	if err := a.checkHostFlags(cmd); err != nil {
		return err
	}
	endpoints, err := interruptibly(cmd.Context(), func() ([]endpoint, error) {
		s, err := a.selectHosts(cmd)
		if err != nil {
			return nil, err
		}
		defer s.close()
		endpoints := make([]endpoint, len(s.hosts))
		var group errgroup.Group
		group.SetLimit(8) // An intricate ssh_config costs a process for each host.
		for i, h := range s.hosts {
			group.Go(func() error { endpoints[i] = s.endpoint(h); return nil })
		}
		return endpoints, group.Wait()
	})
	if err != nil {
		return err
	}
	var lines []byte
	var errs strings.Builder
	rows := [][]string{{"HOST", "TRANSPORT", "ADDRESS", "PORT", "USER"}}
	for _, e := range endpoints {
		if e.Error != "" {
			a.code = exitUnable
			errs.WriteString(prefixLines("castoff: "+escape(e.Host)+": ", e.Error) + hintLine(e.Hint))
		}
		if a.json {
			lines = appendJSON(lines, e)
		} else {
			rows = append(rows, []string{e.Host, string(e.Transport), e.Address, nonZero(e.Port), e.User})
		}
	}
	if !a.json {
		lines = []byte(table(rows, nil))
	}
	a.screen.print(string(lines))
	a.screen.say(errs.String())
	return nil
}

func nonZero(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}
