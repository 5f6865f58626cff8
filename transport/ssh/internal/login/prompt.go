package login

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	gossh "golang.org/x/crypto/ssh"

	"github.com/castoff-cli/castoff/transport/ssh/internal/message"
)

var errNoPrompt = errors.New("there is no terminal to ask on")

// An asker puts one question at a time to the user, and remembers the outcome.
type asker struct {
	prompt   func(ctx context.Context, question string) (string, error)
	turn     chan struct{}
	outcomes sync.Map
}

type outcome struct {
	value any
	err   error
}

// once returns the outcome of ask, which runs once for each key, or with a nil
// key, every time. A question that was interrupted is left for the next caller.
func (a *asker) once(ctx context.Context, key any, ask func() (any, error)) (value any, fresh bool, err error) {
	if known, ok := a.outcomes.Load(key); ok {
		return known.(outcome).value, false, known.(outcome).err
	}
	select {
	case a.turn <- struct{}{}:
		defer func() { <-a.turn }()
	case <-ctx.Done():
		return nil, false, context.Cause(ctx)
	}
	if known, ok := a.outcomes.Load(key); ok {
		return known.(outcome).value, true, known.(outcome).err
	}
	if ctx.Err() != nil {
		return nil, false, context.Cause(ctx)
	}
	value, err = ask()
	if key != nil && (err == nil || ctx.Err() == nil) {
		a.outcomes.Store(key, outcome{value, err})
	}
	return value, true, err
}

// personPatience is how long an agent or a host may wait for a person to unlock,
// touch or approve. sshd's default LoginGraceTime ends a login then anyway.
const personPatience = 2 * time.Minute

// noticeAfter is how long such a wait lasts before the user is told of it.
const noticeAfter = 2 * time.Second

func (a *Attempt) canAsk() bool {
	return a.host.client.asker.prompt != nil && a.host.Settings.Get("batchmode") != "yes"
}

// ask waits for the user, with the clock stopped. See [asker.once] for key.
func (a *Attempt) ask(key any, ask func(prompt func(string) (string, error)) (any, error)) (any, error) {
	if !a.canAsk() {
		return nil, errNoPrompt
	}
	defer a.clock.Pause()()
	asker, began := &a.host.client.asker, time.Now()
	value, fresh, err := asker.once(a.ctx, key, func() (any, error) {
		return ask(func(question string) (string, error) { return asker.prompt(a.ctx, message.Printable(question)) })
	})
	if fresh {
		a.waited += time.Since(began)
		a.answered = key != nil && err == nil
	}
	return value, err
}

// waitedSince notes a wait for an agent, during which the host may have given up.
func (a *Attempt) waitedSince(began time.Time) {
	if waited := time.Since(began); waited > noticeAfter && !a.redialled {
		a.waited, a.answered = a.waited+waited, true
	}
}

func (a *Attempt) askText(key any, question string) (string, error) {
	answer, err := a.ask(key, func(prompt func(string) (string, error)) (any, error) { return prompt(question) })
	text, _ := answer.(string)
	return text, err
}

// confirmKey has the user agree to the host's key, if that is new. why goes into the error.
func (a *Attempt) confirmKey(why string) error {
	client := a.host.client
	name, key := a.trust.NewKey()
	if key == nil {
		return nil
	}
	fingerprint := gossh.FingerprintSHA256(key)
	question := fmt.Sprintf("%s is not a known host. Its key is\n%s %s\nTrust it? (yes, no, or all for every new host): ", message.Printable(name), key.Type(), fingerprint)
	agreed, err := a.ask(question, func(func(string) (string, error)) (any, error) {
		if client.trustsAll {
			return true, nil
		}
		answer, err := client.options.Confirm(a.ctx, question)
		if err != nil {
			return nil, err
		}
		answer = strings.TrimSpace(answer)
		client.trustsAll = strings.EqualFold(answer, "all")
		return client.trustsAll || answer == fingerprint || slices.Contains([]string{"yes", "y"}, strings.ToLower(answer)), nil
	})
	switch {
	case err != nil:
		return a.trust.Unknown(key, fmt.Sprintf("%s (%v)", why, err))
	case !agreed.(bool):
		return a.trust.Unknown(key, "and the answer was not yes")
	}
	return a.trust.Accept(true)
}
