package ssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	gossh "golang.org/x/crypto/ssh"

	"github.com/castoff-cli/castoff/internal/lockout"
)

// maxKeys leaves room for other methods within the library's 64 attempts.
const maxKeys = 56

var errTooManyKeys = errors.New("the host hung up after too many attempts")

// A login is one connection's handshake. Only trusted and said may be read
// before the handshake has returned.
type login struct {
	*dial
	ctx  context.Context
	link *link

	trusted atomic.Bool // the host key has been accepted
	said    words

	recorder   *opening
	opening    recording
	hostKey    gossh.PublicKey
	allowed    []string
	identities []identity // those still to offer
	listed     bool
	lateAgent  *listing          // an agent's keys that did not come in time for that
	relisted   bool              // they have been waited for since
	unsigned   []gossh.PublicKey // the host accepted them, and the agent did not sign
	used       []string          // methods other than keys
	tried      []string          // for messages
	notes      []string          // why something could not be tried
	exhausted  bool

	endTry       func(lockout.Outcome) // set while a password awaits its answer
	sentPassword bool
	mute         bool // the host offered keyboard-interactive, and has asked nothing
	withheld     *lockout.Refusal
	distrust     error // why the host's key earns it no password
	passed       int   // methods that succeeded, where the host wants several

	waited   time.Duration // for the user
	answered bool          // the user gave an answer that is remembered
}

func (a *login) notef(format string, args ...any) {
	if note := printable(fmt.Sprintf(format, args...)); !slices.Contains(a.notes, note) {
		a.notes = append(a.notes, note)
		a.host.client.logf("%s: %s", a.host.name, note)
	}
}

func (a *login) lastTried() string {
	if len(a.tried) == 0 {
		return "no credentials"
	}
	return a.tried[len(a.tried)-1]
}

func (a *login) canAsk() bool {
	return a.host.client.asker.prompt != nil && a.host.settings.Get("batchmode") != "yes"
}

// ask waits for the user, with the clock stopped. See [asker.once] for key.
func (a *login) ask(key any, ask func(prompt func(string) (string, error)) (any, error)) (any, error) {
	if !a.canAsk() {
		return nil, errNoPrompt
	}
	defer a.clock.pause()()
	asker, began := &a.host.client.asker, time.Now()
	value, fresh, err := asker.once(a.ctx, key, func() (any, error) {
		return ask(func(question string) (string, error) { return asker.prompt(a.ctx, printable(question)) })
	})
	if fresh {
		a.waited += time.Since(began)
		a.answered = key != nil && err == nil
	}
	return value, err
}

// waitedSince notes a wait for an agent, during which the host may have given up.
func (a *login) waitedSince(began time.Time) {
	if waited := time.Since(began); waited > noticeAfter && !a.redialled {
		a.waited, a.answered = a.waited+waited, true
	}
}

func (a *login) askText(key any, question string) (string, error) {
	answer, err := a.ask(key, func(prompt func(string) (string, error)) (any, error) { return prompt(question) })
	text, _ := answer.(string)
	return text, err
}

// methods lists the ways to log in that both sides allow, best first.
func (a *login) methods() (methods []string) {
	switches := map[string]string{
		"publickey": "pubkeyauthentication", "password": "passwordauthentication",
		"keyboard-interactive": "kbdinteractiveauthentication",
	}
	// As with ssh. A password goes by one way only, and only this first one can add a second factor to it.
	order := cmp.Or(a.host.settings.Get("preferredauthentications"), "publickey,keyboard-interactive,password")
	for method := range strings.SplitSeq(order, ",") {
		if method != "publickey" && a.host.settings.Get("numberofpasswordprompts") == "0" {
			continue
		}
		if a.trust.suspect && method != "publickey" && slices.Contains(a.allowed, method) {
			a.notef("no password is sent, because the host's key has changed")
		} else if keyword := switches[method]; keyword != "" && a.host.settings.Get(keyword) != "no" && slices.Contains(a.allowed, method) {
			methods = append(methods, method)
		}
	}
	return methods
}

func (a *login) canUsePassword() bool {
	return (a.host.password != "" || a.canAsk()) && !a.sentPassword &&
		slices.ContainsFunc(a.methods(), func(method string) bool { return method != "publickey" })
}

// nextMethod offers one key at a time, so that a key that cannot sign does not
// take the others down with it.
func (a *login) nextMethod(state *gossh.ClientAuthContext) (gossh.AuthMethod, error) {
	a.hostAnswered()
	a.settlePassword(a.stepOutcome(state))
	a.allowed = state.AllowedMethods
	if a.link.broken.Load() {
		return nil, nil // the library then returns the error that it met
	}
	for _, method := range a.methods() {
		if method == "publickey" {
			key, ok := a.nextKey()
			if !ok && a.host.password == "" {
				key, ok = a.nextLateKey() // rather than ask for a password
			}
			if ok {
				return a.offer(key), nil
			}
			continue
		}
		if slices.Contains(a.used, method) || a.withheld != nil || method == "keyboard-interactive" && a.skipQuestions {
			continue
		}
		if a.passwordRejected {
			a.notef("the password is not sent again by the %s method; if only that works there, set PreferredAuthentications", method)
			continue
		}
		if a.host.password != "" || a.canAsk() {
			a.distrust = cmp.Or(a.distrust, a.confirmKey("so it is sent no password"))
		}
		if a.distrust != nil {
			continue // a key may still do
		}
		a.used = append(a.used, method)
		if method == "keyboard-interactive" && (a.host.password != "" || a.canAsk()) {
			a.tried, a.mute = append(a.tried, method), true
			return gossh.KeyboardInteractive(a.challenges()), nil
		}
		password, err := a.passwordToSend()
		if isHangUp(err) {
			return nil, err
		}
		if err == nil {
			a.tried = append(a.tried, "a password")
			return gossh.Password(password), nil
		}
	}
	if slices.Contains(a.methods(), "publickey") {
		if key, ok := a.nextLateKey(); ok {
			return a.offer(key), nil
		}
	}
	a.exhausted = true
	return nil, a.distrust
}

func (a *login) offer(key identity) gossh.AuthMethod {
	a.tried = append(a.tried, key.label)
	return gossh.PublicKeys(key)
}
