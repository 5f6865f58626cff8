package powershell

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"encoding/binary"
	"io"
	"strings"

	"github.com/castoff-cli/castoff/internal/host/protocol"
)

// An envelope is what receive.ps1 reads: the two parts of a program, then the
// request as pairs of name and value up to an empty name, then the bytes of
// the files. Strings have their length in front, as .NET's BinaryReader wants.
// Each item of a list ends in a NUL.
//
// It is read as a stream, since a fleet's hosts share one copy of the files.
type envelope struct {
	program []byte
	request [][]byte
}

func appendString(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

func newEnvelope(call *protocol.Call, standalone bool) envelope {
	fields, contents := requestFor(call)
	var request []byte
	for _, f := range fields {
		if f.Empty() {
			continue
		}
		if len(f.List) > 0 {
			f.Value = strings.Join(f.List, "\x00") + "\x00"
		}
		request = appendString(appendString(request, f.Name), f.Value)
	}
	p := programFor(call, standalone)
	return envelope{
		program: appendString(appendString(nil, p.shared), p.own),
		request: append([][]byte{appendString(request, "")}, contents...),
	}
}

// requestFor returns the call's fields. To a launch's it adds the programs that
// the launcher passes on, and a list of the script and files, whose contents it
// returns in that order. A preview gets no script or files.
func requestFor(call *protocol.Call) (fields []protocol.Field, contents [][]byte) {
	var entries []string
	switch call.Verb {
	case protocol.Launch:
		entries, contents = listFiles(call.Job)
	case protocol.Preview:
	default:
		return call.Fields(), nil
	}
	return append(call.Fields(),
		protocol.Field{Name: "receiver", Value: source("bootstrap/receive")},
		protocol.Field{Name: "supervisor", Value: supervisorProgram()},
		protocol.Field{Name: "hook", Value: source("bootstrap/boot")},
		protocol.Field{Name: "hook_task"}, // The launcher fills it in.
		protocol.Field{Name: "wrapper", Value: folders("wrapper")},
		protocol.Field{Name: "key_argument", Value: keyArgument},
		protocol.Field{Name: "files", List: entries},
	), contents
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
