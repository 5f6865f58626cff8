package powershell

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"strings"

	"github.com/castoff-cli/castoff/internal/host/protocol"
)

// Standalone returns a .cmd file that launches the call's job with no client.
//
// The envelope is in comment lines, which PowerShell reads back from the file.
// Terraform joins inline lines into one file, so the launcher may have
// neighbours: its lines carry a tag of their own, it has no labels (which
// cmd.exe misreads with LF endings), and it leaves the file only on failure.
func Standalone(call *protocol.Call) ([]byte, error) {
	e := newEnvelope(call, true)
	sum := sha256.New()
	if _, err := io.Copy(sum, e.reader(nil)); err != nil {
		return nil, err
	}
	prefix := fmt.Sprintf("@rem %x ", sum.Sum(nil)[:6])

	var text bytes.Buffer
	fmt.Fprintf(&text, "@rem Starts the job %s, detached. Written by castoff script.\n", call.Name)
	if _, err := text.ReadFrom(e.lines(prefix, 1500)); err != nil {
		return nil, err
	}
	text.WriteString("@setlocal EnableExtensions DisableDelayedExpansion\n")
	text.WriteString(`@set "CASTOFF_LAUNCHER=%~f0"` + "\n")
	// With -EncodedCommand, PowerShell would write its own errors as XML.
	text.WriteString(`@"%SystemRoot%\System32\WindowsPowerShell\v1.0\powershell.exe" ` + shellOptions +
		` -Command "&{` + strings.ReplaceAll(source("bootstrap/receive"), "\n", ";") + `} castoff $env:CASTOFF_LAUNCHER ` + literal(prefix) + "\"\n")
	text.WriteString("@if %errorlevel% neq 0 exit /b %errorlevel%\n")
	text.WriteString("@endlocal\n")
	return text.Bytes(), nil
}
