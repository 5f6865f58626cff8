package winrm

import (
	"context"
	"crypto/hmac"
	"crypto/md5"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"

	"github.com/Azure/go-ntlmssp"

	"github.com/castoff-cli/castoff/internal/lockout"
)

// Places in NTLM's messages, and their values, from MS-NLMP 2.2.
const (
	negotiateFlagsAt, negotiateVersionAt = 12, 32
	challengeInfoAt, challengeHeader     = 40, 48
	answerFieldsAt, answerFlagsAt        = 12, 60
	answerHeader                         = 64

	hasVersion           = 0x02000000
	infoFlags, hasMIC    = 6, 2
	infoChannelBindings  = 10
	versionSize, micSize = 8, 16
)

var little = binary.LittleEndian

// loginInsideTLS logs a connection in with NTLM, and sends its channel binding.
func loginInsideTLS(ctx context.Context, w *wire, login lockout.Login) error {
	header := func(token []byte) string { return "Negotiate " + base64.StdEncoding.EncodeToString(token) }
	negotiate, err := ntlmssp.NewNegotiateMessageWithOptions(ntlmssp.NegotiateMessageOptions{RequestSealing: true})
	if err != nil {
		return err
	}
	little.PutUint32(negotiate[negotiateFlagsAt:], little.Uint32(negotiate[negotiateFlagsAt:])|hasVersion)
	r, err := w.post(ctx, header(negotiate), soapType, nil)
	if err != nil {
		return err
	}
	challenge := negotiateToken(r.header)
	if r.status != http.StatusUnauthorized || challenge == nil {
		return r.refusal()
	}
	answer, err := answerChallenge(negotiate, challenge, w.binding, login)
	if err != nil {
		return fmt.Errorf("the NTLM handshake failed: %w", err)
	}
	if r, err = w.postPassword(ctx, login, header(answer), soapType, nil); err == nil && r.status != http.StatusOK {
		return r.refusal()
	}
	return err
}

// answerChallenge adds what the library has no option for: the channel binding,
// and the MIC, which shows that none of the three messages has been changed.
func answerChallenge(negotiate, challenge, binding []byte, login lockout.Login) ([]byte, error) {
	extended, err := extendChallenge(challenge, binding)
	if err != nil {
		return nil, err
	}
	var key []byte
	answer, err := ntlmssp.NewAuthenticateMessage(extended, login.User, login.Password, &ntlmssp.AuthenticateMessageOptions{ExportedSessionKey: &key})
	if err != nil {
		return nil, err
	}
	// The version and the MIC follow the header, whose six fields point past them.
	answer = slices.Concat(answer[:answerHeader], negotiate[negotiateVersionAt:][:versionSize], make([]byte, micSize), answer[answerHeader:])
	for offset := answerFieldsAt + 4; offset < answerFlagsAt; offset += 8 {
		little.PutUint32(answer[offset:], little.Uint32(answer[offset:])+versionSize+micSize)
	}
	little.PutUint32(answer[answerFlagsAt:], little.Uint32(answer[answerFlagsAt:])|hasVersion)
	mic := hmac.New(md5.New, key)
	mic.Write(slices.Concat(negotiate, challenge, answer))
	copy(answer[answerHeader+versionSize:], mic.Sum(nil))
	return answer, nil
}

// extendChallenge announces the MIC and the binding in a challenge's target
// information. The library signs that and sends it back, and the host looks there.
func extendChallenge(challenge, binding []byte) ([]byte, error) {
	damaged := errors.New("the host's challenge is damaged")
	if len(challenge) < challengeHeader {
		return nil, damaged
	}
	size, offset := uint64(little.Uint16(challenge[challengeInfoAt:])), uint64(little.Uint32(challenge[challengeInfoAt+4:]))
	if offset+size > uint64(len(challenge)) || size > math.MaxInt16 {
		return nil, damaged
	}
	var info []byte
	add := func(id uint16, value []byte) {
		info = append(little.AppendUint16(little.AppendUint16(info, id), uint16(len(value))), value...) //nolint:gosec // The sizes are checked above.
	}
	flags := uint32(hasMIC)
	for rest := challenge[offset : offset+size]; len(rest) >= 4 && little.Uint16(rest) != 0; {
		id, end := little.Uint16(rest), 4+int(little.Uint16(rest[2:]))
		switch {
		case end > len(rest):
			return nil, damaged
		case id == infoFlags && end == 8:
			flags |= little.Uint32(rest[4:])
		case id != infoChannelBindings: // Whoever passes a login on must not choose its binding.
			add(id, rest[4:end])
		}
		rest = rest[end:]
	}
	add(infoFlags, little.AppendUint32(nil, flags))
	if binding != nil {
		add(infoChannelBindings, binding)
	}
	add(0, nil)
	extended := slices.Concat(challenge, info)
	// Its size, twice, and its offset.
	little.PutUint64(extended[challengeInfoAt:], uint64(len(info))*0x10001|uint64(len(challenge))<<32)
	return extended, nil
}
