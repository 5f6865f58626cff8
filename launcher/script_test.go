package launcher

import (
	"bytes"
	"compress/gzip"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/transport"
)

func TestUserDataLeavesAKilobyteForThePayload(t *testing.T) {
	plan, err := NewPlan(Request{Name: "job", Line: "true", Once: true, Ready: "log:ready"})
	if err != nil {
		t.Fatal(err)
	}
	text, _, err := plan.Script(transport.Unix, ScriptOptions{})
	if err != nil {
		t.Fatal(err)
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := w.Write(text); err != nil || w.Flush() != nil || w.Close() != nil {
		t.Fatal("cannot compress the launcher")
	}
	if spare := 16<<10 - packed.Len(); spare < 1<<10 {
		t.Errorf("the launcher leaves %d bytes of EC2's 16 KB", spare)
	}
}

func TestALauncherCannotWaitThroughAReboot(t *testing.T) {
	plan, err := NewPlan(Request{Name: "job", Line: "true", Reboots: 1})
	if err != nil {
		t.Fatal(err)
	}
	for _, os := range []transport.OS{transport.Unix, transport.Windows} {
		if _, _, err := plan.Script(os, ScriptOptions{Wait: true}); err == nil || !strings.Contains(err.Error(), "--reboots") {
			t.Errorf("%s: got %v, want a refusal that names --reboots", os, err)
		}
	}
}
