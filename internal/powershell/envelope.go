package powershell

import (
	"bytes"
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"encoding/binary"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/castoff-cli/castoff/internal/protocol"
)

// An envelope is what receive.ps1 reads: the two parts of a program, then the
// request as pairs of name and value up to an empty name, then the bytes of
// the files. Strings have their length in front, as .NET's BinaryReader wants.
//
// It is read as a stream, since a fleet's hosts share one copy of the files.
type envelope struct {
	program []byte
	request [][]byte
}

func appendString(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

// fields is a request being written. An empty value is left out.
type fields []byte

func (f *fields) text(name, value string) {
	if value != "" {
		*f = appendString(appendString(*f, name), value)
	}
}

func (f *fields) flag(name string, on bool) {
	if on {
		f.text(name, "1")
	}
}

func (f *fields) number(name string, n int64) { f.text(name, strconv.FormatInt(n, 10)) }

// duration rounds up, so that a short limit does not become none.
func (f *fields) duration(name string, d time.Duration) {
	ms := max(d, 0).Milliseconds()
	if d > 0 && d%time.Millisecond != 0 {
		ms++
	}
	f.number(name, ms)
}

func (f *fields) list(name string, items []string) {
	if len(items) > 0 {
		f.text(name, strings.Join(items, "\x00")+"\x00")
	}
}

func newEnvelope(call *protocol.Call, standalone bool) envelope {
	var f fields
	f.text("dir", call.Dir)
	f.text("name", call.Name)
	f.text("run", call.Run)
	f.number("offset", call.Offset)
	f.number("tail", int64(call.Tail))
	f.flag("follow", call.Follow)
	f.duration("grace", call.Grace)
	var files [][]byte
	if call.Verb == protocol.Launch {
		f.flag("in-place", standalone || call.Job.InPlace)
		f.job(call.Job)
		files = f.files(call.Job)
	}
	p := programFor(call, standalone)
	return envelope{
		program: appendString(appendString(nil, p.shared), p.own),
		request: append([][]byte{appendString(f, "")}, files...),
	}
}

func (f *fields) job(job *protocol.Job) {
	f.text("receiver", source("receive"))
	f.text("supervisor", supervisorProgram())
	f.text("wrapper", source("payload"))

	f.text("line", job.Line)
	f.text("program", job.Program)
	f.list("args", job.Args)
	f.list("interpreter", job.Interpreter)
	env := make([]string, len(job.Env))
	for i, v := range job.Env {
		if env[i] = v.Name; !v.FromHost {
			env[i] += "=" + v.Value
		}
	}
	f.list("env", env)
	f.text("cwd", job.Cwd)
	f.flag("login", job.Login)
	f.flag("system", job.System)
	f.text("detach", cmp.Or(job.Detach, "auto"))
	f.duration("heartbeat", job.Heartbeat)
	f.duration("settle", job.Settle)
	f.duration("start-timeout", job.StartTimeout)
	f.duration("time-limit", job.TimeLimit)
	f.text("ready", job.ReadyKind)
	f.text("ready-value", job.ReadyValue)
	f.text("if-running", cmp.Or(job.IfRunning, "keep"))
	f.flag("once", job.Once)
	f.text("group", job.Group)
	f.number("slots", int64(max(job.Slots, 1)))
	f.text("hash", job.Hash)
	f.text("key", job.Key())
}

// files lists the script and files, and returns their contents in that order.
func (f *fields) files(job *protocol.Job) (contents [][]byte) {
	var entries []string
	add := func(folder string, file protocol.File) {
		size := len(file.Data)
		if file.Dir {
			size = -1
		} else {
			contents = append(contents, file.Data)
		}
		entries = append(entries, strconv.Itoa(size)+" "+folder+`\`+strings.ReplaceAll(file.Path, "/", `\`))
	}
	if job.Script != nil {
		f.text("script", job.Script.Path)
		add("script", *job.Script)
	}
	for _, file := range job.Files {
		add("files", file)
	}
	f.list("files", entries)
	return contents
}

// reader encrypts the request if there is a key, which must be used only once.
func (e envelope) reader(key *[32]byte) io.Reader {
	parts := make([]io.Reader, len(e.request))
	for i, part := range e.request {
		parts[i] = bytes.NewReader(part)
	}
	request := io.MultiReader(parts...)
	if key != nil {
		block, _ := aes.NewCipher(key[:]) // It fails only for a key of the wrong size.
		// CBC with PKCS #7 padding is what .NET Framework has.
		mode := cipher.NewCBCEncrypter(block, make([]byte, aes.BlockSize))
		request = inPieces(request, 32<<10, func(piece []byte, last bool) []byte {
			if last {
				padding := aes.BlockSize - len(piece)%aes.BlockSize
				piece = append(piece, bytes.Repeat([]byte{byte(padding)}, padding)...)
			}
			mode.CryptBlocks(piece, piece)
			return piece
		})
	}
	return io.MultiReader(bytes.NewReader(e.program), request)
}

// lines is the envelope as lines of base64, each of which holds size bytes and
// starts with prefix. A line with only a full stop ends it.
func (e envelope) lines(prefix string, size int) io.Reader {
	return inPieces(e.reader(nil), size, func(piece []byte, last bool) []byte {
		line := append(base64.StdEncoding.AppendEncode([]byte(prefix), piece), '\n')
		if last {
			line = append(line, prefix+".\n"...)
		}
		return line
	})
}

// inPieces passes r through convert, size bytes at a time. The last piece is
// shorter, and may be empty. r must not fail.
func inPieces(r io.Reader, size int, convert func(piece []byte, last bool) []byte) io.Reader {
	var ready []byte
	piece, last := make([]byte, size), false
	return readerFunc(func(p []byte) (int, error) {
		if len(ready) == 0 {
			if last {
				return 0, io.EOF
			}
			n, _ := io.ReadFull(r, piece)
			last = n < size
			ready = convert(piece[:n], last)
		}
		n := copy(p, ready)
		ready = ready[n:]
		return n, nil
	})
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }
