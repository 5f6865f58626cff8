package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"

	"github.com/castoff-cli/castoff/fleet"
	"github.com/castoff-cli/castoff/internal/cli/report"
	"github.com/castoff-cli/castoff/internal/cli/screen"
	"github.com/castoff-cli/castoff/internal/fault"
	"github.com/castoff-cli/castoff/internal/textfile"
)

// checkHostFlags refuses what is wrong whichever hosts are selected.
func (o *options) checkHostFlags(cmd *cobra.Command, _ []string) error {
	if o.Quiet && o.Verbose {
		return errors.New("-q and -v cannot be used together")
	}
	if !o.selection.Local {
		return nil
	}
	for _, f := range changedFlags(cmd, groupLogin, groupTrust) {
		if f.Name != "os" {
			return fmt.Errorf("--%s does not apply to --local, which makes no connection", f.Name)
		}
	}
	o.config.SSHConfig = "none"
	if o.config.Dir != "" {
		var err error
		if o.config.Dir, err = o.localPath(o.config.Dir); err != nil {
			return fmt.Errorf("--dir: %w", err)
		}
	}
	return nil
}

// selectHosts reads every file that the hosts need, and connects to nothing.
func (a *app) selectHosts(cmd *cobra.Command, purpose fleet.Purpose) ([]fleet.Member, error) {
	c, s := &a.config, a.selection
	c.Password, c.SudoPassword = os.Getenv("CASTOFF_PASSWORD"), os.Getenv("CASTOFF_SUDO_PASSWORD")
	c.OwnAccount = cmd.Flags().Changed("sudo") && !c.Sudo
	if a.screen.CanAsk() {
		c.Prompt, c.Confirm = a.screen.Ask, a.screen.Confirm
	}
	c.Warn = func(_, text string) { a.warn(text) }
	if a.Verbose {
		c.Log = func(host, line string) { a.screen.Say(screen.PrefixLines(report.Prefix(host), line)) }
	}
	if s.For = purpose; slices.Contains(s.Inventories, "-") || slices.Contains(s.Limits, "@-") {
		if err := a.claimStdin("the hosts"); err != nil {
			return nil, err
		}
		s.Input = io.TeeReader(os.Stdin, &a.hostsFromStdin)
	}
	if err := a.readPassword(); err != nil {
		return nil, fmt.Errorf("--password-file: %w", err)
	}
	var err error
	if a.client, err = fleet.New(*c); err != nil {
		return nil, err
	}
	hosts, err := a.client.Select(s)
	if err != nil {
		return nil, err
	}
	return hosts, a.checkTransportFlags(cmd, hosts)
}

func (a *app) readPassword() (err error) {
	switch a.passwordFile {
	case "":
	case "-":
		if err = a.claimStdin("the password"); err == nil {
			a.config.Password, err = textfile.ReadPasswordFrom("standard input", os.Stdin)
		}
	default:
		a.config.Password, err = textfile.ReadPassword(a.passwordFile)
	}
	return err
}

// checkTransportFlags catches a forgotten winrm://. With an inventory the same
// flags must serve every slice of it, whatever kinds of host that holds.
func (a *app) checkTransportFlags(cmd *cobra.Command, hosts []fleet.Member) error {
	if a.selection.Inventories != nil || a.selection.Limits != nil {
		return nil
	}
	if !has(hosts, "winrm", "winrms") {
		for _, name := range []string{"winrm-auth", "ca-cert", "client-cert", "insecure", "allow-unencrypted", "no-channel-binding"} {
			if cmd.Flags().Changed(name) {
				return fault.Hintf("write -H winrm://HOST or -H winrms://HOST; SSH host keys are set by --host-key-policy",
					"--%s applies only to WinRM, and no host uses it", name)
			}
		}
	}
	for _, name := range []string{"ca-cert", "client-cert", "insecure"} {
		if cmd.Flags().Changed(name) && !has(hosts, "winrms") {
			return fault.Hintf("write -H winrms://HOST", "--%s applies only to WinRM over HTTPS, and no host uses it", name)
		}
	}
	if !has(hosts, "ssh") && a.config.HostKeys != nil {
		return fault.Hintf("for WinRM certificates, use --ca-cert", "--host-key applies only to SSH, and no host uses it")
	}
	return nil
}

func has(hosts []fleet.Member, transports ...string) bool {
	return slices.ContainsFunc(hosts, func(h fleet.Member) bool { return slices.Contains(transports, h.Transport) })
}

func (a *app) listHosts(cmd *cobra.Command, _ []string) error {
	endpoints, err := screen.Interruptibly(cmd.Context(), func() ([]report.Endpoint, error) {
		hosts, err := a.selectHosts(cmd, fleet.Listing)
		if err != nil {
			return nil, err
		}
		endpoints := make([]report.Endpoint, len(hosts))
		var group errgroup.Group
		group.SetLimit(8) // An intricate ssh_config costs a process for each host.
		for i, h := range hosts {
			group.Go(func() error {
				address, port, user, err := h.Endpoint()
				endpoints[i] = report.Endpoint{Host: h.Name, Transport: h.Transport, Address: address, Port: port, User: user}
				if err != nil {
					endpoints[i].Error, endpoints[i].Hint = err.Error(), fault.Hint(err)
				}
				return nil
			})
		}
		return endpoints, group.Wait()
	})
	if err == nil {
		a.code = report.ListHosts(a.screen, a.Style, endpoints)
	}
	return err
}

// reach spells the flags that lead to hosts as this command's did. It repeats
// none of the job's flags, which may hold secrets.
func (a *app) reach(cmd *cobra.Command) func(name string) []string {
	all, login := typed(changedFlags(cmd, groupHosts)), typed(changedFlags(cmd, groupLogin, groupTrust, groupOnHost))
	sources := typed([]*pflag.Flag{cmd.Flag("inventory"), cmd.Flag("address-column"), cmd.Flag("host")})
	return func(name string) []string {
		switch {
		case name == "":
			return slices.Concat(all, login)
		case a.selection.Inventories == nil:
			return slices.Concat([]string{"-H", name}, login)
		}
		return slices.Concat(sources, []string{"-l", name}, login)
	}
}

// changedFlags lists the flags under the headings that the user gave.
func changedFlags(cmd *cobra.Command, headings ...string) (flags []*pflag.Flag) {
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if slices.Contains(headings, groupOf(f)) {
			flags = append(flags, f)
		}
	})
	return flags
}

// typed gives flags back as words.
func typed(flags []*pflag.Flag) (words []string) {
	for _, f := range flags {
		name := "--" + f.Name
		if f.Shorthand != "" {
			name = "-" + f.Shorthand
		}
		if v, ok := f.Value.(*value); ok {
			for _, arg := range v.given {
				words = append(words, name, arg)
			}
		} else if f.Value.String() == "true" {
			words = append(words, name)
		} else {
			words = append(words, name+"=false")
		}
	}
	return words
}
