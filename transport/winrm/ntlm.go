package winrm

import (
	"bufio"
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"

	library "github.com/masterzen/winrm"
	"github.com/masterzen/winrm/soap"

	"github.com/castoff-cli/castoff/internal/lockout"
)

// An ntlmPoster has the library log in and seal, and carries its requests
// itself. Left alone with the network, the library hides HTTP statuses, follows
// proxy variables, reads replies of any size and cannot be cancelled.
type ntlmPoster struct {
	wire      *wire
	client    *library.Client
	transport *library.ClientNTLM
	requests  chan pipedRequest
	life      context.Context
	end       context.CancelFunc

	login lockout.Login
	// challenged is set when the next request will answer the host's challenge.
	challenged bool
}

type pipedRequest struct {
	header http.Header
	body   []byte
	pipe   net.Conn
}

func withNTLM(login lockout.Login) loginFunc {
	return func(ctx context.Context, w *wire) (poster, error) {
		if w.dialer.tls != nil {
			// Inside TLS, Windows expects no sealing, and messages can be ten times larger.
			return plainPoster{wire: w}, loginInsideTLS(ctx, w, login)
		}
		p := &ntlmPoster{wire: w, login: login, requests: make(chan pipedRequest)}
		p.life, p.end = context.WithCancel(context.Background())
		p.transport = library.NewClientNTLMWithDial(p.openPipe)
		parameters := library.Parameters{TransportDecorator: func() library.Transporter { return p.transport }}
		// No proxy variable applies to localhost. The wire names the real host.
		var err error
		if p.client, err = library.NewClientWithParameters(&library.Endpoint{Host: "localhost", Port: 5985}, login.User, login.Password, &parameters); err != nil {
			return nil, err
		}
		return p, nil // The first message brings the handshake with it.
	}
}

func (p *ntlmPoster) openPipe(_, _ string) (net.Conn, error) {
	theirs, ours := net.Pipe()
	context.AfterFunc(p.life, func() { _ = ours.Close() })
	go func() {
		for reader := bufio.NewReader(ours); ; {
			request, err := http.ReadRequest(reader)
			if err != nil {
				return
			}
			body, err := io.ReadAll(request.Body)
			if err != nil {
				return
			}
			select {
			case p.requests <- pipedRequest{request.Header, body, ours}:
			case <-p.life.Done():
			}
		}
	}()
	return theirs, nil
}

func (p *ntlmPoster) post(ctx context.Context, message *soap.SoapMessage) ([]byte, error) {
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = p.transport.Post(p.client, message)
		done <- err
	}()
	for {
		select {
		case request := <-p.requests:
			if err := p.carry(ctx, request); err != nil {
				return nil, err
			}
		case err := <-done:
			switch {
			case err == nil:
				return []byte(text), nil
			case p.wire.delivered:
				return nil, errBadSeal
			}
			return nil, fmt.Errorf("the NTLM handshake failed: %w", cause(err))
		}
	}
}

// cause strips the library's wrappers, which name its make-believe address.
func cause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

func (p *ntlmPoster) carry(ctx context.Context, request pipedRequest) error {
	handshake := len(request.body) == 0
	contentType := request.header.Get("Content-Type")
	switch {
	case handshake:
		contentType = soapType
	case !strings.HasPrefix(contentType, sealedMediaType):
		return fmt.Errorf("the message is too long to encrypt with NTLM, whose limit is %d bytes", ntlmEnvelope)
	}
	var r *reply
	var err error
	if authorization := request.header.Get("Authorization"); p.challenged {
		r, err = p.wire.postPassword(ctx, p.login, authorization, contentType, request.body)
	} else {
		r, err = p.wire.post(ctx, authorization, contentType, request.body)
	}
	if err != nil {
		return err
	}
	p.challenged = r.status == http.StatusUnauthorized && negotiateToken(r.header) != nil
	if proceeds := handshake && (r.status == http.StatusOK || negotiateToken(r.header) != nil); !proceeds {
		if err := r.check("multipart/"); err != nil {
			return err
		}
	}
	response := http.Response{
		StatusCode: r.status, ProtoMajor: 1, ProtoMinor: 1,
		Header: http.Header{"Content-Type": {r.header.Get("Content-Type")}, "Www-Authenticate": r.header.Values("WWW-Authenticate")},
		Body:   io.NopCloser(bytes.NewReader(r.body)), ContentLength: int64(len(r.body)),
	}
	var whole bytes.Buffer
	_ = response.Write(&whole) // From memory to memory, it never fails.

	_, _ = request.pipe.Write(whole.Bytes()) // If the library has hung up, it says why.
	return nil
}

func (p *ntlmPoster) close() { p.end() }

// negotiateToken returns the host's next step in a handshake, or nil.
func negotiateToken(header http.Header) []byte {
	for _, value := range header.Values("WWW-Authenticate") {
		if encoded, ok := strings.CutPrefix(value, "Negotiate "); ok {
			if token, err := base64.StdEncoding.DecodeString(encoded); err == nil {
				return token
			}
		}
	}
	return nil
}
