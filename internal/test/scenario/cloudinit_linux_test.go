package scenario

import (
	"encoding/base64"
	"path/filepath"
	"strings"
	"testing"

	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
	"github.com/castoff-cli/castoff/internal/test/host/vm"
)

// The recipes are in docs/terraform.md.
const includeRecipe = `castoff script --os unix -o launch.sh -n setup --once --reboots 2 examples/terraform/bootstrap.sh db
printf '#include\n%s\n' "$LAUNCHER_URL" > user-data
`

const userDataRecipe = `castoff script --os unix -o user-data --once --ready 'log:settings accepted' examples/terraform/bootstrap.sh web
gzip -9 < user-data > user-data.gz
`

// followRecipe returns the folder that it ran in.
func followRecipe(t *testing.T, recipe string, env ...string) string {
	t.Helper()
	checkout, folder := sandbox.Checkout(t), scratch(t)
	if !strings.Contains(readFile(t, filepath.Join(checkout, "docs/terraform.md")), recipe) {
		t.Fatalf("docs/terraform.md no longer says:\n%s", recipe)
	}
	env = append(env, "PATH="+filepath.Dir(sandbox.Castoff(t))+":"+systemPath)
	startCall(t, folder, env, "", "sh", "-ec", `ln -s "$1/examples" .; `+recipe, "sh", checkout).exits(0)
	return folder
}

func TestLauncherUnderCloudInit(t *testing.T) {
	t.Parallel()
	folder := followRecipe(t, userDataRecipe)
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

	includeLauncher(t, v)
}

// includeLauncher has cloud-init take the host for a new instance, whose user data is only an address.
// That saves a boot, and lets the server start first.
func includeLauncher(t *testing.T, v vmHost) {
	folder := followRecipe(t, includeRecipe, "LAUNCHER_URL=http://127.0.0.1:8000/launch.sh")
	packed := startCall(t, folder, []string{"PATH=" + systemPath}, "", "tar", "-czf", "-", "launch.sh", "user-data").exits(0).stdout.String()
	v.do(t, `set -e; mkdir /srv/files; cd /srv/files
		echo `+base64.StdEncoding.EncodeToString([]byte(packed))+` | base64 -d | tar -xzmf -
		systemd-run --unit files python3 -m http.server --bind 127.0.0.1 --directory /srv/files 8000
		seed=/var/lib/cloud/seed/nocloud
		rm -r /var/lib/cloud; mkdir -p $seed; mv user-data $seed; echo 'instance-id: second' >$seed/meta-data
		echo 'datasource: {NoCloud: {fs_label: null}}' >/etc/cloud/cloud.cfg.d/99_without_disk.cfg`)
	sandbox.Within(t, vm.Patience, "the server to listen", func() bool {
		_, err := v.Run("bash -c ': </dev/tcp/127.0.0.1/8000'")
		return err == nil
	})
	v.do(t, "systemctl restart cloud-init && systemctl start cloud-final")
	if output := v.do(t, "cat /var/log/cloud-init-output.log"); !strings.Contains(output, "castoff: setup: started, running") {
		t.Fatal("the included launcher has not reported a start")
	}
	root := v.as(t, "root")
	root.json("status", "setup").gives(0, "state=running method=systemd")
	root.castoff("logs", "setup").exits(0).prints("checking the role db\nsettings accepted\nstep 1 of 10\n")
}
