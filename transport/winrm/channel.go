package winrm

import (
	"context"
	"encoding/base64"
	"errors"

	"github.com/masterzen/winrm/soap"
)

const certificateAuthorization = "http://schemas.dmtf.org/wbem/wsman/1/wsman/secprofile/https/mutual"

// A poster exchanges messages on a wire that has logged in.
type poster interface {
	post(ctx context.Context, message *soap.SoapMessage) ([]byte, error)
	close()
}

// A channel carries one request at a time. It connects and logs in when it has
// to, but never repeats a message.
type channel struct {
	dialer *Dialer
	login  loginFunc
	wire   *wire
	poster poster
	// delivered says whether the last message may have reached the service.
	delivered bool
}

// call returns a *fault if the service refused the message.
func (c *channel) call(ctx context.Context, message *soap.SoapMessage) (*answer, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.dialer.deadAfter, silence(c.dialer.deadAfter))
	defer cancel()
	c.delivered = false
	if err := c.open(ctx); err != nil {
		return nil, err
	}
	c.wire.delivered = false
	text, err := c.poster.post(ctx, message)
	c.delivered = c.wire.delivered
	if err != nil {
		c.close()
		return nil, err
	}
	return parseAnswer(text)
}

func (c *channel) open(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if c.wire != nil && !c.wire.stale() {
		return nil
	}
	c.close()
	w, err := c.dialer.connect(ctx)
	if err != nil {
		return err
	}
	p, err := c.login(ctx, w)
	if err != nil {
		w.close()
		return &stepError{stepLogin, err}
	}
	c.wire, c.poster = w, p
	return nil
}

func (c *channel) close() {
	if c.wire != nil {
		c.poster.close()
		c.wire.close()
		c.wire, c.poster = nil, nil
	}
}

// A plainPoster leaves any encryption to TLS.
type plainPoster struct {
	wire          *wire
	authorization string
}

func withHeader(authorization string) loginFunc {
	return func(_ context.Context, w *wire) (poster, error) { return plainPoster{w, authorization}, nil }
}

func basicAuthorization(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}

func (p plainPoster) post(ctx context.Context, message *soap.SoapMessage) ([]byte, error) {
	r, err := p.wire.post(ctx, p.authorization, soapType, []byte(message.String()))
	if err != nil {
		return nil, err
	}
	return r.body, r.check("application/soap+xml")
}

func (plainPoster) close() {}

var errBadSeal = errors.New("an answer failed its integrity check; it was damaged or changed on the way")
