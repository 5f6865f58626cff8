package login

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/castoff-cli/castoff/internal/fault"
	"github.com/castoff-cli/castoff/transport"
	"github.com/castoff-cli/castoff/transport/ssh/internal/message"
)

// Explain is for an attempt that failed once the host was trusted. Its error is permanent
// only where nothing is left to send: a booting host may not have its keys yet.
func (a *Attempt) Explain(err error) *transport.DialError {
	failure := &transport.DialError{Step: Step, Err: err}
	user := a.host.Settings.User()
	text, left := message.Farewell(err)
	switch {
	case strings.Contains(strings.ToLower(text), "too many authentication failures"):
		failure.Err = fmt.Errorf("%w as %s; tried %s", errTooManyKeys, user, strings.Join(a.tried, ", "))
		failure.Hint = "check the user (-u); name the right key with --key, or set IdentitiesOnly in ssh_config"
	case left:
		failure.Err, failure.Hint = message.Disconnected(text), message.HintDisconnected
	case a.exhausted && !errors.Is(err, message.ErrHangUp):
		failure = a.rejection()
	case a.said.String() != "":
		failure.Hint = message.HintDisconnected
	}
	failure.Err = fmt.Errorf("%w%s", failure.Err, a.said.clause())
	failure.Hint = message.HintFor(a.said.String()+"\n"+text, failure.Hint)
	return failure
}

// rejection explains a login that ran out of things to try.
func (a *Attempt) rejection() *transport.DialError {
	user, tried := a.host.Settings.User(), a.tried
	if a.withheld != nil && !a.sentPassword { // the host's question got no answer to reject
		tried = slices.DeleteFunc(slices.Clone(tried), func(way string) bool { return way == "keyboard-interactive" })
	}
	text := fmt.Sprintf("%s was rejected; tried %s", user, strings.Join(tried, ", "))
	if len(tried) == 0 {
		text = "nothing to log in with as " + user
	}
	text += fmt.Sprintf("; the host accepts %.100s", message.Printable(strings.Join(a.allowed, ", ")))
	if a.host.Settings.Get("gssapiauthentication") == "yes" && slices.Contains(a.allowed, "gssapi-with-mic") {
		a.notef("ssh_config has GSSAPIAuthentication, which needs --openssh")
	}
	cause := &fault.Error{Text: strings.Join(append([]string{text}, a.notes...), "; ")}
	if slices.Contains(a.allowed, "password") || slices.Contains(a.allowed, "keyboard-interactive") {
		cause.Cause = ErrTakesPassword
	}
	failure := &transport.DialError{Step: Step, Err: cause}
	failure.Hint = "check the user (-u), and name a key with --key or add it to the agent with ssh-add"
	switch {
	case a.withheld != nil:
		keyless := !slices.ContainsFunc(a.tried, func(way string) bool { return way != "a password" && way != "keyboard-interactive" })
		if failure.Err = fmt.Errorf("%w; %w", failure.Err, a.withheld); len(tried) == 0 && len(a.notes) == 0 {
			failure.Err = a.withheld
		}
		failure.Hint, failure.Permanent = a.withheld.Hint, a.withheld.Final && keyless
	case a.unsigned != nil:
		failure.Hint = "the host accepts a key that the agent holds: approve its use, and if it was added with ssh-add -h, check that this user and host are allowed"
	case a.passwordRejected:
		failure.Hint = "check the user (-u) and the password, or name a key with --key"
	case len(a.used) > 0:
		failure.Hint += "; a password comes from --password-file or CASTOFF_PASSWORD"
		if _, key := a.trust.NewKey(); key != nil {
			failure.Hint += ", and a new host such as this gets it only with --host-key or --host-key-policy accept-new"
		}
	}
	if a.sshCouldHelp() {
		failure.Hint += "; if ssh can log in, as with Kerberos or a hardware key, add --openssh"
	}
	return failure
}

// noPrivateKey is said of a hardware key's file, and of a public key's.
const noPrivateKey = "has no private key that castoff can use"

// sshCouldHelp reports whether the host or ssh_config has a way to log in that castoff lacks.
func (a *Attempt) sshCouldHelp() bool {
	settings := a.host.Settings
	return slices.ContainsFunc(a.allowed, func(way string) bool { return strings.HasPrefix(way, "gssapi") || way == "hostbased" }) ||
		settings.UnlessNone("pkcs11provider") != "" || settings.Get("securitykeyprovider") != "" ||
		slices.ContainsFunc(a.notes, func(note string) bool { return strings.Contains(note, noPrivateKey) })
}

// TimedOut explains a trusted host's silence. It may run while the handshake does.
func (a *Attempt) TimedOut(otherwise string) (what, hint string) {
	if a.said.String() == "" {
		return "the host did not answer", otherwise
	}
	return "the host did not answer" + a.said.clause(),
		message.HintFor(a.said.String(), "if the host asks for something, do that and try again; --connect-timeout gives more time")
}

// Again reports whether another connection can get further, and prepares it.
func (a *Attempt) Again(failure error) bool {
	if errors.Is(failure, errTooManyKeys) && (!a.skipKeys || a.mute) {
		a.skipKeys, a.skipQuestions = true, a.skipQuestions || a.mute
		return a.canUsePassword()
	}
	// The server may have given up while the user was typing, or unlocking the agent.
	again := a.waited > time.Second && errors.Is(failure, message.ErrHangUp) && a.answered
	a.redialled = a.redialled || again
	return again
}
