package powershell

import (
	"slices"
	"testing"

	"github.com/castoff-cli/castoff/internal/host/protocol"
	"github.com/castoff-cli/castoff/internal/test/settings"
)

func TestFilesAreCopiedBesideTheScript(t *testing.T) {
	job := &protocol.Job{
		Script: &protocol.File{Path: "main.ps1", Data: []byte("1")},
		Files: []protocol.File{
			{Path: "MAIN.ps1"}, {Path: "LIB"}, {Path: "util.ps1", Data: []byte("22")}, {Path: "odd"}, {Path: "site", Dir: true}, {Path: "site/index"},
		},
		Beside:   []string{"a:b/odd", "lib/util.ps1", "www/site"},
		Settings: settings.With(map[string]string{"files_beside": "1"}),
	}
	want := []string{
		`1|script\main.ps1`, `0|files\MAIN.ps1`, `0|files\LIB`, `2|files\util.ps1|lib\util.ps1|util.ps1`, `0|files\odd|odd`,
		`-1|files\site|www\site|site`, `0|files\site\index|www\site\index|site\index`,
	}
	if got, contents := listFiles(job); !slices.Equal(got, want) || len(contents) != 6 {
		t.Errorf("got %q, with %d contents", got, len(contents))
	}
	if _, contents := requestFor(&protocol.Call{Verb: protocol.Preview, Job: job}); contents != nil {
		t.Errorf("a preview is sent %q", contents)
	}
}
