package login

import (
	"bytes"
	"sync"

	"golang.org/x/crypto/cryptobyte"
	gossh "golang.org/x/crypto/ssh"
)

// An opening keeps what a host sends before encryption starts. A key that was
// added with ssh-add -h signs only after the agent has seen the host's
// signature of the session, which is there, and which the library does not hand out.
type opening struct {
	mu    sync.Mutex
	data  []byte
	ended bool
}

// maxOpening has room for a greeting, a list of algorithms and a large certificate.
const maxOpening = 64 << 10

func (o *opening) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.ended && len(o.data) < maxOpening {
		o.data = append(o.data, p...)
	}
	return len(p), nil
}

// end stops the recording, and returns it.
func (o *opening) end() recording {
	o.mu.Lock()
	defer o.mu.Unlock()
	data := o.data
	o.data, o.ended = nil, true
	return data
}

type recording []byte

// binding makes the contents of a session-bind request (PROTOCOL.agent in
// OpenSSH). signed is a login's data to sign, which starts with the session's
// id. The agent checks the result, so a mistake here can only fail the login.
func (r recording) binding(signed []byte) []byte {
	var login struct {
		Session []byte
		Rest    []byte `ssh:"rest"`
	}
	// Every key exchange ends with these three fields: message 31, or 33 in a group exchange.
	var reply struct {
		HostKey           []byte `sshtype:"31|33"`
		Public, Signature []byte
	}
	// Lines of text can come before the version, and packets come after it.
	_, rest, _ := bytes.Cut(append([]byte("\n"), r...), []byte("\nSSH-"))
	_, rest, _ = bytes.Cut(rest, []byte("\n"))
	for packets := cryptobyte.String(rest); ; {
		var length uint32
		var packet []byte
		if !packets.ReadUint32(&length) || !packets.ReadBytes(&packet, int(length)) || len(packet) == 0 || int(packet[0]) >= len(packet) {
			return nil
		}
		if payload := packet[1 : len(packet)-int(packet[0])]; gossh.Unmarshal(payload, &reply) == nil {
			break
		}
	}
	if gossh.Unmarshal(signed, &login) != nil {
		return nil
	}
	return gossh.Marshal(struct {
		HostKey, Session, Signature []byte
		Forwarding                  bool
	}{reply.HostKey, login.Session, reply.Signature, false})
}
