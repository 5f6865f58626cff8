package launcher

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/castoff-cli/castoff/internal/host/protocol"
)

// hashContent covers what makes two requests the same, apart from environment,
// working folder and privilege. Hosts remember it for --once, so it is part of the format.
func hashContent(r *Request, job *protocol.Job) []byte {
	h := sha256.New()
	field := func(label string, data []byte) {
		_, _ = fmt.Fprintf(h, "%s %d ", label, len(data))
		h.Write(data)
	}
	if job.Script != nil {
		field("script", job.Script.Data)
	}
	field("line", []byte(job.Line))
	field("program", []byte(job.Program))
	field("cwd", nil) // Only the host can tell that two paths are one folder, so it adds that.
	for _, word := range job.Interpreter {
		field("interpreter", []byte(word))
	}
	for _, word := range job.Args {
		field("argument", []byte(word))
	}
	for _, f := range job.Files {
		field("path", fmt.Appendf(nil, "%t %s", f.Dir, f.Path))
		field("data", f.Data)
	}
	for _, code := range r.okCodes() {
		field("ok code", fmt.Append(nil, code))
	}
	if r.Reboots > 0 {
		field("reboots", fmt.Append(nil, r.Reboots))
	}
	if r.Token != "" {
		field("token", []byte(r.Token))
	}
	return h.Sum(nil)
}

// Fingerprint changes with whatever makes two requests different to [Keep] and
// Once, the files' contents included, and with nothing else. It is for a caller
// that wants to know of a change without asking a host, and stays the same in
// later releases. It is not the digest that a host keeps, which has a salt.
func (p *Plan) Fingerprint() string {
	if p.Name() == "" {
		return ""
	}
	h := sha256.New()
	// Every job can be made ready for Unix, which also evens out its line endings.
	if ready, err := p.unix(); err == nil {
		h.Write(ready.content)
	}
	_, _ = fmt.Fprintf(h, "%q %t", p.request.Cwd, p.request.System)
	for _, v := range p.env {
		if !v.Unhashed {
			_, _ = fmt.Fprintf(h, " %s=%q", v.Name, v.Value)
		}
	}
	return hex.EncodeToString(h.Sum(nil))
}
