package sshconfig

import (
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

func TestBastionsAreJudgedAsSSHJudgesThem(t *testing.T) {
	const values = `none|g|g:22 # gate|g:22#gate|a, b|a,|,a|a,,b|g:|g:0|g:99999|g:ssh|g:%p|a@b@g|@g|a@|[::1]:22|[::1]|::1|[::1|g/22|` +
		`ssh://a@g:22|ssh://a%40b@g/|ssh://a@g/path|ssh://a;x=y@g|ssh://@g|ssh://|ssh://g:0|http://g|%r@%h|` +
		`ssh://[::1]:2|ssh://a@[::1]|g,ssh://[::1]:2|ssh://g,[::1]:2`
	for value := range strings.SplitSeq(values, "|") {
		file := files(t, "config", "Host other\nProxyJump "+value)
		out, rejection := exec.Command(currentSSH(t), "-G", "-F", file, "web").CombinedOutput()
		if _, err := resolve(file, "web"); strings.Contains(fmt.Sprint(err), "config:2: ") != (rejection != nil) {
			t.Errorf("%s: castoff says %v; ssh says %v: %.200q", value, err, rejection, out)
		}
	}
}

func TestBastionsAreReadAsSSHReadsThem(t *testing.T) {
	for _, value := range []string{"g:2#gate", "g:", "g:ssh", "ssh://a%40b.test@g:2/", "ssh://a;fingerprint=x@g", "[::1]:ssh"} {
		file := files(t, "config", "Host web\nProxyJump "+value)
		out, _ := exec.Command(currentSSH(t), "-G", "-F", file, "web").CombinedOutput()
		s, err := resolve(file, "web")
		if err != nil {
			t.Errorf("%s: %v", value, err)
		} else if got := s.Get("proxyjump"); !strings.Contains(string(out), "\nproxyjump "+got+"\n") {
			t.Errorf("%s: castoff has %s, and ssh %s", value, got, regexp.MustCompile(`proxyjump.*`).Find(out))
		}
	}
}
