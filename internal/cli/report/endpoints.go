package report

import (
	"strconv"
	"strings"

	"github.com/castoff-cli/castoff/internal/cli/screen"
)

// An Endpoint is where a host's settings lead. It is a line of hosts --json.
type Endpoint struct {
	Host      string `json:"host"`
	Transport string `json:"transport"`
	Address   string `json:"address,omitempty"`
	Port      int    `json:"port,omitempty"`
	User      string `json:"user,omitempty"`
	Error     string `json:"error,omitempty"`
	Hint      string `json:"hint,omitempty"`
}

// ListHosts prints the endpoints, and returns the exit code.
func ListHosts(to *screen.Screen, style Style, endpoints []Endpoint) (code int) {
	var lines []byte
	var errs strings.Builder
	rows := [][]string{{"HOST", "TRANSPORT", "ADDRESS", "PORT", "USER"}}
	for _, e := range endpoints {
		if e.Error != "" {
			code = ExitUnable
			errs.WriteString(screen.PrefixLines(Prefix(e.Host), e.Error) + hintLine(e.Hint))
		}
		if style.JSON {
			lines = AppendJSON(lines, e)
		} else {
			rows = append(rows, []string{e.Host, e.Transport, e.Address, nonZero(e.Port), e.User})
		}
	}
	if !style.JSON {
		lines = []byte(newTable(rows).text(0))
	}
	to.Print(string(lines))
	to.Say(errs.String())
	return code
}

func nonZero(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}
