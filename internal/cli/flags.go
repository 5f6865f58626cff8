package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/castoff-cli/castoff/internal/fleet"
	"github.com/castoff-cli/castoff/launcher"
	"github.com/castoff-cli/castoff/transport"
	"github.com/castoff-cli/castoff/transport/ssh"
)

// options holds every flag's value.
type options struct {
	local                         bool
	hostArgs, inventories, limits []string

	user, passwordFile, sshConfig, jump string
	keys                                []string
	os                                  transport.OS

	hostKeyPolicy                             ssh.Policy
	hostKeys                                  []string
	knownHosts, caCert, clientCert, winrmAuth string
	insecure, allowUnencrypted                bool

	connectTimeout, waitForHost time.Duration
	parallel, batch             int
	maxFailures                 threshold

	json, quiet, verbose, sudo bool
	dir                        string

	// request has what flags give of it directly.
	request            launcher.Request
	exec, wait, follow bool
	env, envFiles      []string
	interpreter        string

	runID          string
	tail           int
	timeout, grace time.Duration
}

// Headings under which flags are listed, in order.
const (
	groupOwn        = "Flags"
	groupJob        = "The job"
	groupConfirming = "Confirming"
	groupSecondRuns = "Second runs"
	groupHosts      = "Hosts"
	groupLogin      = "Login"
	groupTrust      = "Trust"
	groupPatience   = "Patience"
	groupFleet      = "Fleet"
	groupOnHost     = "On the host"
	groupOutput     = "Output"
)

const groupKey = "group"

// A group adds flags to a command under one heading.
type group struct {
	cmd     *cobra.Command
	heading string
}

func (g group) add(name, short string, v *value, usage string) {
	g.cmd.Flags().VarPF(v, name, short, usage).Annotations = map[string][]string{groupKey: {g.heading}}
	if v.choices != nil {
		// This fails only for a flag that is missing or has a function already.
		_ = g.cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(v.choices, cobra.ShellCompDirectiveNoFileComp))
	}
}

func (g group) toggle(name, short string, p *bool, usage string) {
	flags := g.cmd.Flags()
	if g.heading == groupOutput {
		flags = g.cmd.PersistentFlags()
	}
	flags.BoolVarP(p, name, short, false, usage)
	flags.Lookup(name).Annotations = map[string][]string{groupKey: {g.heading}}
}

func (o *options) outputFlags(root *cobra.Command) {
	g := group{root, groupOutput}
	g.toggle("json", "", &o.json, "print JSON Lines: one object for each host and run")
	g.toggle("quiet", "q", &o.quiet, "print only failures, and the table, log or JSON that was asked for")
	g.toggle("verbose", "v", &o.verbose, "say what is being done, on standard error; never shows secrets")
}

// hostFlags are the flags of every verb that takes HOSTS.
func (o *options) hostFlags(cmd *cobra.Command) {
	g := group{cmd, groupHosts}
	g.add("host", "H", list(&o.hostArgs, "HOST"), "[ssh://|winrm://|winrms://][user@]host[:port]; repeatable; takes commas, and ranges such as web[01:20]")
	g.add("inventory", "i", list(&o.inventories, "FILE"), "read hosts from a list, Ansible inventory, Terraform output or CSV; - is standard input; repeatable")
	g.add("limit", "l", list(&o.limits, "PATTERN"), "narrow the hosts by an Ansible pattern, or to those that earlier --json output in @FILE left undone")
	g.toggle("local", "", &o.local, "work on this machine, with no connection")

	g.heading = groupLogin
	g.add("user", "u", text(&o.user, "NAME"), "log in as NAME where the host or inventory names no user")
	g.add("key", "", list(&o.keys, "FILE"), "private key for SSH, or for --client-cert; repeatable")
	g.add("password-file", "", text(&o.passwordFile, "FILE"), "read the password from FILE, or - (default: $CASTOFF_PASSWORD, else a prompt)")
	g.add("client-cert", "", text(&o.clientCert, "FILE"), "log in to WinRM with this PEM certificate, whose key is --key")
	g.add("ssh-config", "F", text(&o.sshConfig, "FILE"), "read FILE in place of ~/.ssh/config, or none")
	g.add("jump", "", single(&o.jump, "HOST[,HOST]"), "connect through these SSH bastions, WinRM included")
	g.add("os", "", choice(&o.os, "OS", "unix", "windows"), "unix or windows (default: detected)")

	g.heading = groupTrust
	g.add("host-key-policy", "", choice(&o.hostKeyPolicy, "POLICY", "accept-new", "strict", "off"), "accept-new, strict or off (default: what ssh_config says, else accept-new)")
	g.add("known-hosts", "", text(&o.knownHosts, "FILE"), "check and record host keys in FILE")
	g.add("host-key", "", list(&o.hostKeys, "FINGERPRINT"), "accept only this SHA256 host key; repeatable")
	g.add("ca-cert", "", text(&o.caCert, "FILE"), "trust this PEM authority for WinRM over HTTPS")
	g.toggle("insecure", "", &o.insecure, "skip the check of the WinRM server's certificate")
	g.toggle("allow-unencrypted", "", &o.allowUnencrypted, "allow WinRM's Basic login over plain HTTP")
	g.add("winrm-auth", "", choice(&o.winrmAuth, "KIND", "ntlm", "basic", "kerberos", "certificate"), "ntlm, basic, kerberos or certificate (default ntlm, sealed)")

	g.heading = groupPatience
	g.add("connect-timeout", "", positiveDuration(&o.connectTimeout), "give up on connecting and logging in after D (default 15s)")
	g.add("wait-for-host", "", duration(&o.waitForHost), "keep trying a host that is booting for D")

	g.heading = groupFleet
	o.parallel = fleet.DefaultParallel
	g.add("parallel", "", number(&o.parallel, 1), "call at most N hosts at once; waiting for a job does not count (default 256)")
	g.add("batch", "", number(&o.batch, 1), "finish with N hosts before beginning on the next N")
	g.add("max-failures", "", o.maxFailures.value(), "begin on no more hosts once this many have failed")

	o.placeFlags(cmd)
}

func (o *options) placeFlags(cmd *cobra.Command) {
	g := group{cmd, groupOnHost}
	g.add("dir", "", text(&o.dir, "PATH"), "the job directory (default: .castoff in the login's home)")
	g.toggle("sudo", "", &o.sudo, "act as root, with the password from $CASTOFF_SUDO_PASSWORD or a prompt")
}

// jobFlags are the flags that run and script share.
func (o *options) jobFlags(cmd *cobra.Command) {
	cmd.Flags().SetInterspersed(false)
	r := &o.request
	g := group{cmd, groupJob}
	g.add("command", "c", single(&r.Line, "LINE"), "start a line of sh, or of PowerShell on Windows; needs --name")
	g.toggle("exec", "", &o.exec, "the first plain word is a program or script that is already on the host")
	g.add("name", "n", text(&r.Name, "NAME"), "the job's name (default: the script's or program's base name, without extension)")
	g.add("env", "e", list(&o.env, "KEY[=VALUE]"), "set a variable; a bare KEY takes its value from the environment; repeatable")
	g.add("env-file", "", list(&o.envFiles, "FILE"), "read KEY=VALUE lines from FILE; -e outranks it; repeatable")
	g.add("file", "", list(&r.Files, "PATH"), "send a file or folder along, into $CASTOFF_FILES; repeatable")
	g.add("cwd", "", text(&r.Cwd, "PATH"), "the working folder (default: the login's home; with --local, the current folder)")
	g.add("interpreter", "", text(&o.interpreter, "'PROGRAM ARG'"), "run the payload with this program")
	g.toggle("login", "", &r.Login, "read the login's profile first")
	g.toggle("raw", "", &r.Raw, "send the script's bytes as they are, without mending encoding or line ends")
	g.add("time-limit", "", duration(&r.TimeLimit), "end the payload and all its children after D; 0 is no limit")
	g.add("heartbeat", "", positiveDuration(&r.Heartbeat), "the time between heartbeats (default 5s)")
	o.detachFlags(g)

	g.heading = groupConfirming
	g.add("settle", "", duration(&r.Settle), "watch the new payload for an early end for D; 0 is safe (default 250ms on Unix, 2s on Windows)")
	g.add("ready", "", single(&r.Ready, "CONDITION"), "wait for file:PATH, log:TEXT, port:N or cmd:LINE, judged on the host")
	g.add("start-timeout", "", positiveDuration(&r.StartTimeout), "wait D for the first heartbeat, and D for --ready (default 60s)")

	g.heading = groupSecondRuns
	g.add("if-running", "", choice(&r.IfRunning, "POLICY", "keep", "fail", "queue", "replace"), "keep, fail, queue or replace; keep, the default, accepts the same request and refuses another")
	g.toggle("once", "", &r.Once, "also skip a request that has already succeeded")
	g.add("group", "", text(&r.Group, "NAME"), "queue with the other jobs of this group")
	g.add("slots", "", number(&r.Slots, 1), "how many of the group's runs may run at once (default 1)")
}

func (o *options) detachFlags(g group) {
	methods := []string{"auto", "setsid", "nohup", "systemd", "start-process", "breakaway", "task", "wmi"}
	g.add("detach", "", choice(&o.request.Detach, "METHOD", methods...), "auto, the default; setsid, nohup or systemd; start-process, breakaway, task or wmi")
	g.toggle("system", "", &o.request.System, "run as SYSTEM on Windows")
}

func (o *options) method() launcher.Method {
	if o.request.Detach == "auto" {
		return ""
	}
	return o.request.Detach
}

func (o *options) runIDFlag(cmd *cobra.Command) {
	group{cmd, groupOwn}.add("run", "", text(&o.runID, "ID"), "pick one of the job's runs")
}
