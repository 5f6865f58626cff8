package ssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	gossh "golang.org/x/crypto/ssh"

	"github.com/castoff-cli/castoff/transport"
)

// maxKeys leaves room for other methods within the library's 64 attempts.
const maxKeys = 56

var errTooManyKeys = errors.New("the host hung up after too many attempts")

// A login is one connection's handshake. Only the atomic fields may be read
// before the handshake has returned.
type login struct {
	*dial
	ctx  context.Context
	link *link

	trusted atomic.Bool // the host key has been accepted
	signing atomic.Bool // the agent is at work

	hostKey    gossh.PublicKey
	allowed    []string
	identities []identity // those still to offer
	listed     bool
	used       []string // methods other than keys
	tried      []string // for messages
	notes      []string // why something could not be tried
	exhausted  bool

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
	order := cmp.Or(a.host.settings.Get("preferredauthentications"), "publickey,password,keyboard-interactive")
	for method := range strings.SplitSeq(order, ",") {
		if a.trust.suspect && method != "publickey" && slices.Contains(a.allowed, method) {
			a.notef("no password is sent, because the host's key has changed")
		} else if keyword := switches[method]; keyword != "" && a.host.settings.Get(keyword) != "no" && slices.Contains(a.allowed, method) {
			methods = append(methods, method)
		}
	}
	return methods
}

func (a *login) canUsePassword() bool {
	return (a.host.password != "" || a.canAsk()) && len(a.used) == 0 &&
		slices.ContainsFunc(a.methods(), func(method string) bool { return method != "publickey" })
}

// nextMethod offers one key at a time, so that a key that cannot sign does not
// take the others down with it.
func (a *login) nextMethod(state *gossh.ClientAuthContext) (gossh.AuthMethod, error) {
	a.allowed = state.AllowedMethods
	if a.link.broken.Load() {
		return nil, nil // the library then returns the error that it met
	}
	for _, method := range a.methods() {
		if method == "publickey" {
			if key, ok := a.nextKey(); ok {
				a.tried = append(a.tried, key.label)
				return gossh.PublicKeys(key), nil
			}
			continue
		}
		if slices.Contains(a.used, method) {
			continue
		}
		a.used = append(a.used, method)
		if method == "keyboard-interactive" && (a.host.password != "" || a.canAsk()) {
			a.tried = append(a.tried, method)
			return gossh.KeyboardInteractive(a.challenges()), nil
		}
		if password, err := a.password(); err == nil {
			a.tried = append(a.tried, "a password")
			return gossh.Password(password), nil
		}
	}
	a.exhausted = true
	return nil, nil
}

func (a *login) nextKey() (identity, bool) {
	if !a.listed && !a.skipKeys {
		a.listed, a.identities = true, a.listIdentities()
	}
	for len(a.identities) > 0 && len(a.tried) < maxKeys {
		key := a.identities[0]
		a.identities = a.identities[1:]
		if key.public == nil {
			// An old PEM file hides even its public half behind the passphrase.
			signer, err := a.unlock(key.file)
			if err != nil {
				continue
			}
			key.public = signer.PublicKey()
		}
		return key, true
	}
	return identity{}, false
}

// password is the fleet's, or a bastion's own: a host is never sent what the
// user typed for a bastion.
func (a *login) password() (password string, err error) {
	h := a.host
	if h.password != "" {
		return h.password, nil
	}
	key, question := "password", fmt.Sprintf("SSH password for %s@%s (and any other host that asks): ", h.User(), h.name)
	if h.isBastion {
		key, question = "password "+h.User()+"@"+h.hostPort(), fmt.Sprintf("SSH password for the bastion %s@%s: ", h.User(), h.name)
	}
	if password, err = a.askText(key, question); err == nil && password == "" {
		err = errors.New("none was typed")
	}
	if err != nil {
		a.notef("no password: %v", err)
	}
	return password, err
}

var secondFactor = regexp.MustCompile(`(?i)code|token|\botp\b|one.time|verif|factor|yubi|\bduo\b|\bpin\b`)

// challenges answers keyboard-interactive questions. The first hidden one is
// taken for the password, in whatever language, unless it asks for a code.
func (a *login) challenges() gossh.KeyboardInteractiveChallenge {
	asked, sentPassword := 0, slices.Contains(a.used, "password") && !slices.Contains(a.allowed, "password")
	return func(_, instruction string, questions []string, echos []bool) ([]string, error) {
		if asked += 1 + len(questions); asked > 24 {
			a.notef("the host does not stop asking questions")
			return nil, errors.ErrUnsupported
		}
		answers := make([]string, len(questions))
		for i, question := range questions {
			// "Password for token-1:" names a host or a user after its first words.
			topic, _, _ := strings.Cut(question[strings.Index(question, ") ")+1:], " for ")
			isCode := secondFactor.MatchString(topic)
			var err error
			switch {
			case !echos[i] && !isCode && !sentPassword:
				sentPassword = true
				answers[i], err = a.password()
			case !isCode && strings.Contains(strings.ToLower(question), "password"):
				err = errors.ErrUnsupported
				a.notef("the host went on to ask %.80q: the password may have expired", question)
			default:
				var key any = "question " + question
				if a.host.isBastion {
					key = nil // by the time a bastion is dialled again, a code is stale
				}
				if answers[i], err = a.askText(key, fmt.Sprintf("%s asks: %.300s", a.host.name, strings.TrimSpace(instruction+" "+question)+" ")); err != nil {
					a.notef("no answer to %.80q: %v", question, err)
				}
			}
			if err != nil {
				return nil, err
			}
		}
		return answers, nil
	}
}

// loginError is never permanent: a booting host may not have its keys yet.
func (a *login) loginError(err error) *transport.DialError {
	failure := &transport.DialError{Step: stepLogin, Err: err}
	user := a.host.User()
	switch {
	case strings.Contains(strings.ToLower(err.Error()), "too many authentication failures"):
		failure.Err = fmt.Errorf("%w as %s; tried %s", errTooManyKeys, user, strings.Join(a.tried, ", "))
		failure.Hint = "name the right key with --key, or set IdentitiesOnly in ssh_config"
	case a.exhausted && !isHangUp(err):
		text := fmt.Sprintf("%s was rejected; tried %s", user, strings.Join(a.tried, ", "))
		if len(a.tried) == 0 {
			text = "nothing to log in with as " + user
		}
		text += fmt.Sprintf("; the host accepts %.100s", printable(strings.Join(a.allowed, ", ")))
		failure.Err = errors.New(strings.Join(append([]string{text}, a.notes...), "; "))
		failure.Hint = "check the user (-u), and name a key with --key or add it to the agent with ssh-add"
		if len(a.used) > 0 {
			failure.Hint += "; a password comes from --password-file or CASTOFF_PASSWORD"
		}
	}
	return failure
}
