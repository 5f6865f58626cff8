package winrm

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/castoff-cli/castoff/internal/lockout"
	"github.com/castoff-cli/castoff/transport"
)

const (
	stepConnect   = "connect"
	stepHandshake = "handshake"
	stepLogin     = "login"
	stepShell     = "open a shell"
)

// silence is the error of a host that did not answer for so long.
type silence time.Duration

func (s silence) Error() string { return fmt.Sprintf("no answer within %v", time.Duration(s)) }

func (silence) Timeout() bool { return true }

// causeOr prefers the reason that ctx ended to the error which its end caused.
func causeOr(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// A stepError is a failure to connect. Only Dial turns it into a DialError,
// since one from Exec would say that nothing ran.
type stepError struct {
	step string
	err  error
}

func (e *stepError) Error() string { return e.step + ": " + e.err.Error() }
func (e *stepError) Unwrap() error { return e.err }

// A rejection is HTTP 401.
type rejection struct{ offered []string }

func (*rejection) Error() string { return "the host rejected the login (HTTP 401)" }

func newRejection(header http.Header) *rejection {
	var r rejection
	for _, value := range header.Values("WWW-Authenticate") {
		for challenge := range strings.SplitSeq(value, ",") {
			scheme, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(challenge)), " ")
			r.offered = append(r.offered, scheme)
		}
	}
	return &r
}

// A strangeReply is an answer that no working WinRM service gives.
type strangeReply string

func (s strangeReply) Error() string { return "the answer is not WinRM: " + string(s) }

func (d *Dialer) explain(err error) *transport.DialError {
	// A bastion's failure keeps its own step and hint.
	if known, ok := errors.AsType[*transport.DialError](err); ok {
		return known
	}
	e := &transport.DialError{Step: stepLogin, Err: err}
	if failed, ok := errors.AsType[*stepError](err); ok {
		e.Step, e.Err = failed.step, failed.err
	}
	if refusal, ok := errors.AsType[*lockout.Refusal](err); ok {
		e.Hint, e.Permanent = refusal.Hint, refusal.Final
	} else if r, ok := errors.AsType[*rejection](err); ok {
		e.Hint = d.explainRejection(r)
	} else if f, ok := errors.AsType[*fault](err); ok {
		e.Step = stepShell
		switch f.Detail.Code {
		case codeAccessDenied:
			e.Hint = "the login is right, but by default only administrators may open a WinRM shell"
		case codeKeyDeleted:
			e.Hint = "Windows is unloading the user's profile, which should pass; try again, or give --wait-for-host"
		}
	} else if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		e.Permanent = true
		e.Hint = "name the certificate's authority with --ca-cert and use a host name that it lists, or skip the check with --insecure"
	} else if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		e.Permanent = true
		e.Hint = "this port does not speak HTTPS; WinRM over HTTP is winrm://, on port 5985"
	} else if _, ok := errors.AsType[strangeReply](err); ok || errors.Is(err, errDropped) && !d.config.HTTPS {
		e.Hint = "check the port: WinRM listens on 5985 for winrm:// and on 5986 for winrms://"
	} else if e.Step == stepConnect {
		e.Hint = "check the address and the firewall; Enable-PSRemoting turns WinRM on"
	}
	return e
}

func (d *Dialer) explainRejection(r *rejection) string {
	scheme := map[Auth]string{NTLM: "negotiate", Kerberos: "negotiate", Basic: "basic", Certificate: certificateAuthorization}[d.config.Auth]
	if r.lacks(scheme) {
		var usable []string
		for _, m := range [][2]string{{"negotiate", "ntlm or kerberos"}, {"basic", "basic"}, {certificateAuthorization, "certificate"}} {
			if slices.Contains(r.offered, m[0]) {
				usable = append(usable, m[1])
			}
		}
		if len(usable) == 0 {
			return "the host offers no login method that castoff has; turn Negotiate on in its WinRM service"
		}
		return fmt.Sprintf("the host does not offer %s logins; try --winrm-auth %s", d.config.Auth, strings.Join(usable, " or "))
	}
	switch d.config.Auth {
	case Basic:
		return "check the user name and password; basic takes only local accounts, and over HTTP the host must set AllowUnencrypted"
	case Certificate:
		return `check that the host trusts the certificate and maps it to an account, in WSMan:\localhost\ClientCertificate`
	case Kerberos:
		return "check that the two clocks agree, and that the host's name belongs to this machine in the domain" + d.explainBinding()
	}
	return `check the user name (DOMAIN\name for a domain account) and password; a local administrator also needs LocalAccountTokenFilterPolicy set on the host` + d.explainBinding()
}

// explainBinding names the other cause of a 401, which the host does not tell from a wrong password.
func (d *Dialer) explainBinding() string {
	switch {
	case !d.config.HTTPS:
		return ""
	case d.config.NoChannelBinding:
		return "; a host whose CbtHardeningLevel is Strict refuses --no-channel-binding"
	}
	return "; behind a proxy that terminates TLS, give --no-channel-binding, which needs a CbtHardeningLevel below Strict"
}
