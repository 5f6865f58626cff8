package provider

import (
	"bufio"
	"context"
	"io"
	"os"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"
	"github.com/kballard/go-shellquote"

	"github.com/castoff-cli/castoff/internal/cli/screen"
	"github.com/castoff-cli/castoff/internal/host/protocol"
	"github.com/castoff-cli/castoff/launcher"
)

// logPatience bounds the reading of a log that no result depends on.
const logPatience = time.Minute

// masker is nil if the run may have printed values that this apply does not know.
func (v *visit) masker(run launcher.Run) func(string) string {
	if mask, started := v.shared.maskers.Load(run.ID); started {
		return mask.(func(string) string)
	}
	return v.conn.Masker(run)
}

func (v *visit) logHint(run launcher.Run) string {
	words := []string{"castoff", "logs", "-H", v.host, "--run", run.ID}
	for _, option := range [][2]string{{"--user", v.config.User}, {"--jump", v.config.Jump}, {"--dir", v.dir}, {"--as", v.as}} {
		if option[1] != "" {
			words = append(words, option[:]...)
		}
	}
	return "To read its log:\n  " + shellquote.Join(append(words, v.request.Name)...)
}

// logEnd is a paragraph for an error. It asks the host only if that was in touch a moment ago.
func (v *visit) logEnd(ctx context.Context, run launcher.Run) string {
	if run.State == "" {
		return ""
	}
	lines, mask := run.LogTail, v.masker(run)
	if mask == nil {
		return v.logHint(run)
	}
	ctx, cancel := context.WithTimeout(ctx, logPatience)
	defer cancel()
	v.conn.WaitForHost = 0
	if lines == nil {
		if runs, err := v.conn.List(ctx, v.ref(run.ID), launcher.ListOptions{Tail: protocol.TailLines}); err == nil && len(runs) > 0 {
			for _, line := range runs[0].LogTail {
				lines = append(lines, mask(line))
			}
		}
	}
	if len(lines) == 0 {
		return ""
	}
	// Outputs are sensitive, and a job that traces itself prints them.
	ref := v.ref(run.ID)
	ref.Partial = true
	wrote, err := v.conn.Outputs(ctx, ref)
	if err != nil {
		return v.logHint(run)
	}
	return "The log ends:\n" + strings.TrimSuffix(screen.PrefixLines("  | ", wrote.MaskOutputs(strings.Join(lines, "\n"))), "\n")
}

// A logRelay copies a run's log to Terraform's. It has a session of its own, so that it cannot fail an apply.
type logRelay struct {
	cancel context.CancelFunc
	done   chan struct{}
	// ended is set if the run was last seen to have ended, so that its log will.
	ended bool
}

// relayLog starts the relay, if Terraform keeps a log and it has not begun.
func (v *visit) relayLog(ctx context.Context, run launcher.Run) {
	r := &v.relay
	if r.ended = run.State.Ended(); r.done != nil || os.Getenv("TF_LOG")+os.Getenv("TF_LOG_PROVIDER") == "" {
		return
	}
	ctx, r.cancel = context.WithCancel(ctx)
	r.done = make(chan struct{})
	mask := v.masker(run)
	host, err := v.shared.host(v.settings)
	if mask == nil || err != nil {
		tflog.Info(ctx, "The log is not shown, since it may hold secrets. "+v.logHint(run))
		close(r.done)
		return
	}
	from, to := io.Pipe()
	go func() {
		_, err := host.Logs(ctx, v.ref(run.ID), to, launcher.LogOptions{Follow: true})
		_ = host.Close() // The log has been read.
		to.CloseWithError(err)
	}()
	go func() {
		defer close(r.done)
		lines := bufio.NewReader(from)
		for err == nil {
			var line string
			// A line that was cut short may end in half a secret.
			if line, err = lines.ReadString('\n'); err == nil || err == io.EOF && line != "" {
				tflog.Info(ctx, screen.Escape(mask(strings.TrimRight(line, "\r\n"))))
			}
		}
	}()
}

func (r *logRelay) finish() {
	if r.done == nil {
		return
	}
	if r.ended {
		defer time.AfterFunc(logPatience, r.cancel).Stop()
		<-r.done
	}
	r.cancel()
	<-r.done
}
