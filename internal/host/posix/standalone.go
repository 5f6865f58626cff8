package posix

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/castoff-cli/castoff/internal/host/protocol"
)

// Standalone returns a launcher that holds its whole request. It runs in a shell
// of its own, so that it can stand among other lines of a script, whatever
// options, variables and functions they have set.
func Standalone(c *protocol.Call) ([]byte, error) {
	files, _ := manifest(c.Job, 1<<30, quoteASCII)
	request := fields(c, 0)
	if key := c.Job.Key(); key != "" {
		// No variable is bare, so the host need not work the key out.
		for i, f := range request {
			if value, ok := map[string]string{"hash": "", "key": key}[f.Name]; ok {
				request[i].Value = value
			}
		}
	}
	code, settings := shortenFields(shorten(respace(trimmedProgram(request, files+begin(c.Verb)))), request)
	text := "{\n" + code + "castoff_request=" + quoteASCII(settings) + "\n" + files +
		begin(c.Verb) + "}\n"
	if c.As != "" {
		text = wrapAs(*c, text)
	}
	// No text holds its own hash, so no line of a payload can end the here-document.
	sum := sha256.Sum256([]byte(text))
	return fmt.Appendf(nil, "#!/bin/sh\n# Made by castoff script. It starts the job %s, detached.\n"+
		"sh -s <<'castoff_%[2]x' || exit\n%[3]scastoff_%[2]x\n", c.Name, sum[:16], text), nil
}

// filledOnHost are the fields that a standalone launcher sets for itself.
var filledOnHost = []string{"run", "mark", "key", "env"}

// trimmedProgram is [program] without what neither the request nor the rest of the launcher can reach.
func trimmedProgram(request []protocol.Field, rest string) string {
	values, k := valuesOf(request), known{}
	for name, value := range values {
		if !slices.Contains(filledOnHost, name) {
			k["req_"+name] = value
		}
	}
	k["vault"] = values["reboots"] // Only --reboots makes one.
	s := selectFiles(protocol.Launch, values, true)
	var sources []string
	for _, name := range slices.Concat(s.passed, s.kept) {
		sources = append(sources, k.trim(source(name)))
	}
	last := shelter(request, true, "")
	sources = keepCalled(sources, rest+last)
	return "castoff_program=" + quote(strings.Join(sources[:len(s.passed)], "")+last) + "\n" + strings.Join(sources[len(s.passed):], "")
}
