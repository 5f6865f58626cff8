package scenario

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/castoff-cli/castoff/internal/test/host/sandbox"
)

var awkwardArguments = []string{"", "#x", "a b", "$(id)", "%PATH%", `"`, `\`, "one\ntwo", "é", "it's", "-n", "*", "`id`;&|<>^!"}

const awkwardValue = "a 'b' \"c\" $HOME %PATH% \\ é\nsecond line"

// showFlags is a request with all that a request can hold.
func showFlags(u *user) []string {
	u.save("conf/deep er/é.txt", "deep")
	return slices.Concat([]string{
		"-e", "GIVEN=" + awkwardValue, "--env-file", u.save("vars.env", "# comment\nFILED=from a file\n"),
		"--file", u.save("note.txt", "noted"), "--file", "conf", u.script("show"),
	}, awkwardArguments)
}

// shown is what the payload of showFlags prints.
func shown(u *user, passed string) string {
	return "arg[" + strings.Join(awkwardArguments, "]\narg[") + "]\n" +
		fmt.Sprintf("env[%s]\nenv[%s]\nenv[from a file]\ncwd[%s]\nstdin[]\nfile[noted]\nfile[deep]\n", awkwardValue, passed, u.work)
}

// request checks what the payload is given, and what --once takes for the same.
func request(u *user) {
	u.env = []string{"PASSED=by name"}
	flags := append([]string{"--once", "-e", "PASSED"}, showFlags(u)...)
	u.castoff("run", append([]string{"--follow"}, flags...)...).exits(0).prints(shown(u, "by name")).prints("to stderr\n")
	respelt := *u
	respelt.work = u.host.join(u.host.join(u.work, "jobs"), "..")
	respelt.run(append([]string{"--heartbeat", "9s"}, flags...)...).gives(0, "outcome=skipped")
	u.begun("show", 1)
	u.save("conf/deep er/é.txt", "changed")
	u.run(append([]string{"--settle", "10m"}, flags...)...).gives(0, "outcome=started state=succeeded")
	u.begun("show", 2)
}

func payloadKinds(u *user) {
	u.write(u.pick("there.sh", "there.cmd"), u.pick(`echo "got $1"; exit 5`, "@echo got %~1\r\n@exit /b 5\r\n"))
	if !u.host.windows {
		u.ask("chmod +x there.sh")
	}
	there := u.host.join(u.work, u.pick("there.sh", "there.cmd"))
	u.castoff("run", "--follow", "--settle", "10m", "--exec", there, "a b").exits(5).prints("got a b\n")
	if u.host.windows {
		u.run("--exec", there, "one\ntwo").says("newline").gives(125, "error")
	}
	// Neither system's default could run this.
	script := u.save("sum.txt", u.pick(`BEGIN { print "sum", n + 2 }`, "sum 42\n"))
	u.castoff("run", "--follow", "--settle", "10m", "--interpreter", u.pick("awk -v 'n=40' -f", "cmd.exe /c type"), script).exits(0).prints("sum 42\n")
	if !u.host.windows {
		u.feed("echo from stdin $1; exit 4\n", "run", "--follow", "-n", "piped", "-", "x").exits(4).prints("from stdin x\n")
	}
}

// encodings sends scripts as editors save them.
func encodings(u *user) {
	const bom = "\xef\xbb\xbf"
	if u.host.windows {
		// The padding has to arrive whole for the count to be right.
		text := "$s = @'\n" + strings.Repeat("\"é\" it's ü\n", 16000) + "'@\n\"é $($s.Length)\"\n"
		wide, err := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+text)))
		must(u, err)
		for name, script := range map[string]string{"plain": text, "bom": bom + text, "wide": string(wide)} {
			u.castoff("run", "--follow", "--settle", "10m", u.save(name+".ps1", script)).exits(0).prints("é 175999\n")
		}
		return
	}
	const text = "#!/bin/sh\necho \"[é]\"\n"
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	follow := func(name, script string, flags ...string) *call {
		return u.castoff("run", append(flags, "--follow", u.save(name+".sh", script))...)
	}
	if got := follow("a", crlf).exits(0).says("CRLF").stdout.String(); !strings.Contains(got, "[é]\n") {
		u.Errorf("a script with CRLF printed %q", got)
	}
	follow("b", bom+text).exits(0).prints("[é]\n").says("mark")
	follow("c", `echo "[é]"`).exits(0).prints("[é]\n")
	follow("d", text+strings.Repeat("# \"é\" it's $(padding) \\\n", 12000)+"echo end").exits(0).prints("[é]\nend\n")
	if got := follow("e", bom+crlf, "--raw", "--interpreter", "cat").exits(0).stdout.String(); !strings.Contains(got, bom+crlf) {
		u.Errorf("--raw sent %q", got)
	}
}

// generate prints a launcher for the user's host.
func (u *user) generate(args ...string) string {
	u.Helper()
	words := []string{sandbox.Castoff(u), "script", "-o", "-", "--os", u.pick("unix", "windows"), "--cwd", u.work}
	if u.host.windows {
		words = append(words, "--start-timeout", "3m")
	}
	return startCall(u.T, u.folder, slices.Concat(u.host.env, u.env), "", slices.Concat(words, u.flags, args)...).exits(0).stdout.String()
}

// generatedLauncher shows that a launcher's job is an ordinary job.
func generatedLauncher(u *user) {
	flags := append([]string{"--once", "--settle", "10m"}, showFlags(u)...)
	launcher := u.generate(flags...)
	if u.generate(flags...) != launcher {
		u.Error("the same input gave another launcher")
	}
	u.provision(launcher).exits(0).says("show")
	u.castoff("logs", "show").exits(0).prints(shown(u, ""))
	u.run(flags...).gives(0, "outcome=skipped")

	u.provision(u.generate("--settle", "0s", "--ready", "log:a began", u.script("hold"), "a")).exits(0)
	u.hold("a").gives(0, "outcome=kept state=running "+u.host.method)
	u.json("stop", "hold").gives(0, "state=stopped")
	u.begun("a", 1)

	failed := u.provision(u.generate("--settle", "10m", "-n", "bad", "-c", "echo sorry; exit 3")).says("sorry")
	if failed.code == 0 {
		failed.fatal("a launcher whose job failed exits 0")
	}
}

// provision runs a script as Terraform does: it is uploaded, run in a session
// that ends with it, and then blanked.
func (u *user) provision(script string) *call {
	u.Helper()
	name := u.pick("provision.sh", "provision.cmd")
	if u.host.session == nil {
		return u.host.follow(u.T, u.folder, u.save(name, script))
	}
	u.write(name, script)
	defer u.write(name, "")
	return u.host.session(u.T, fmt.Sprintf(u.pick(`sh '%s'`, `"%s"`), u.host.join(u.work, name))).wait()
}
