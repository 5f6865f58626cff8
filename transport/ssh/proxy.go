package ssh

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/castoff-cli/castoff/transport/ssh/internal/message"
	"github.com/castoff-cli/castoff/transport/ssh/internal/sshconfig"
)

// A proxy is a running ProxyCommand.
type proxy struct {
	stdin, stdout, stderr *os.File
	// stop ends the command and all that it started. It may first wait a
	// moment for quiet, which is closed when none of them has stderr open.
	stop  func(quiet <-chan struct{})
	quiet chan struct{}

	mu   sync.Mutex
	tail []byte // of stderr
}

func startProxy(line string) (*proxy, error) {
	inR, inW, err1 := os.Pipe()
	outR, outW, err2 := os.Pipe()
	errR, errW, err3 := os.Pipe()
	defer closeFiles(inR, outW, errW)
	p := &proxy{stdin: inW, stdout: outR, stderr: errR, quiet: make(chan struct{})}
	err := errors.Join(err1, err2, err3)
	if err == nil {
		p.stop, err = startContained(line, sshconfig.Environ(), inR, outW, errW)
	}
	if err != nil {
		closeFiles(inW, outR, errR)
		return nil, err
	}
	go p.listen()
	return p, nil
}

func closeFiles(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}

func (p *proxy) listen() {
	defer close(p.quiet)
	buf := make([]byte, 400)
	for {
		n, err := p.stderr.Read(buf)
		p.mu.Lock()
		p.tail = append(p.tail, buf[:n]...)
		p.tail = p.tail[max(0, len(p.tail)-len(buf)):]
		p.mu.Unlock()
		if err != nil {
			return
		}
	}
}

func (p *proxy) complaint() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if text := strings.TrimSpace(message.Printable(string(p.tail))); text != "" {
		return fmt.Sprintf(" (the ProxyCommand said: %s)", text)
	}
	return ""
}

func (p *proxy) Read(b []byte) (int, error)  { return p.stdout.Read(b) }
func (p *proxy) Write(b []byte) (int, error) { return p.stdin.Write(b) }

func (p *proxy) Close() error {
	p.stop(p.quiet)
	select {
	case <-p.quiet:
	case <-time.After(100 * time.Millisecond):
	}
	closeFiles(p.stdin, p.stdout, p.stderr)
	return nil
}
