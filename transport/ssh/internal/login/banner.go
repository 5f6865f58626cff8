package login

import (
	"strings"
	"sync"
	"time"

	"github.com/castoff-cli/castoff/transport/ssh/internal/message"
)

// words are what a host has said during a login, in banners and notices.
type words struct {
	mu   sync.Mutex
	text string
	// answered ends the wait that follows a banner.
	answered func()
}

func (w *words) add(text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.text = strings.TrimSpace(w.text + "\n" + text)
	w.text = w.text[max(0, len(w.text)-4*message.MaxWords):]
}

func (w *words) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.text
}

// clause is to append to an error.
func (w *words) clause() string {
	if text := w.String(); text != "" {
		return "; the host said " + message.Quote(text)
	}
	return ""
}

// banner keeps a login banner for any error. Most are legal notices, which a
// fleet would repeat for every host, so one is shown at once only if the host
// then holds the login, as Tailscale does until its link has been visited.
func (a *Attempt) banner(text string) error {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	client := a.host.client
	a.said.add(text)
	client.report.Logf("%s: says %s", a.host.Name, message.Quote(text))
	a.hostAnswered()
	resume := func() {}
	if a.canAsk() { // so somebody is there to act on it
		resume = a.clock.Pause()
	}
	limit := time.AfterFunc(personPatience, resume)
	notice := time.AfterFunc(noticeAfter, func() {
		if !a.broken() && a.ctx.Err() == nil {
			client.report.Warnf("banner", "%s is holding the login, and says %s", a.host.Name, message.Quote(a.said.String()))
		}
	})
	a.said.answered = func() {
		limit.Stop()
		notice.Stop()
		resume()
	}
	return nil
}

// hostAnswered is called, on the handshake's goroutine, whenever the login moves on.
func (a *Attempt) hostAnswered() {
	if done := a.said.answered; done != nil {
		a.said.answered = nil
		done()
	}
}
