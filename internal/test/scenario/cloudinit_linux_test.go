package scenario

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
	"github.com/castoff-cli/castoff/internal/test/host/vm"
)

// userDataRecipe is in docs/terraform.md.
const userDataRecipe = `castoff script --os unix -o user-data --once --ready 'log:settings accepted' examples/terraform/bootstrap.sh web
gzip -9 < user-data > user-data.gz
`

func TestLauncherUnderCloudInit(t *testing.T) {
	t.Parallel()
	checkout, folder := sandbox.Checkout(t), scratch(t)
	if !strings.Contains(readFile(t, filepath.Join(checkout, "docs/terraform.md")), userDataRecipe) {
		t.Fatalf("docs/terraform.md no longer says:\n%s", userDataRecipe)
	}
	env := []string{"PATH=" + filepath.Dir(sandbox.Castoff(t)) + ":" + systemPath}
	startCall(t, folder, env, "", "sh", "-ec", `ln -s "$1/examples" .; `+userDataRecipe, "sh", checkout).exits(0)

	v := vmHost{vm.New(t, vm.Config{UserData: []byte(readFile(t, filepath.Join(folder, "user-data.gz")))})}
	defer func() {
		if t.Failed() {
			output, _ := v.Run("tail -n 30 /var/log/cloud-init-output.log /var/log/cloud-init.log")
			t.Log(output)
		}
	}()
	// This joins the start that the boot has queued, and fails if the user data does.
	v.do(t, "systemctl start cloud-final")
	if output := v.do(t, "cat /var/log/cloud-init-output.log"); !strings.Contains(output, "castoff: bootstrap: started, running") {
		t.Fatal("the launcher has not reported a start")
	}
	const onlyNoCloud = "DataSourceNoCloud\nDataSourceNoCloudNet"
	if tried := v.do(t, `sed -n 's/.*Seeing if we can get any data from .*\.\([A-Za-z0-9]*\).>$/\1/p' /var/log/cloud-init.log | sort -u`); tried == "" || !strings.HasPrefix(onlyNoCloud, tried) {
		t.Errorf("cloud-init has tried the sources %q, want only NoCloud", tried)
	}

	// Debian's unit spares what is left in it, which others need not do.
	v.do(t, `group=/sys/fs/cgroup/system.slice/cloud-final.service
		if [ -d $group ]; then echo 1 >$group/cgroup.kill; fi && systemctl stop cloud-final`)
	root := v.as(t, "root")
	job := root.json("status").gives(0, "name=bootstrap state=running method=systemd pid")
	if group := v.do(t, "cat /proc/"+job.get("pid")+"/cgroup"); !strings.Contains(group, "/system.slice/castoff-") {
		t.Errorf("the payload is in %s, want a scope of its own", group)
	}
	root.castoff("logs", "bootstrap").exits(0).prints("checking the role web\nsettings accepted\nstep 1 of 10\n")
}
