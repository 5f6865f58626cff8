package scenario

import "testing"

// The dd of uutils 0.12 empties a file that it appends to when it copies nothing, unless it is told not to.
func TestLogLimitWithADdThatTruncates(t *testing.T) {
	t.Parallel()
	const dd = `case $* in *conv=notrunc*) ;; *)
		size=$(wc -c </proc/$$/fd/1); /bin/dd "$@" || exit
		[ "$(wc -c </proc/$$/fd/1)" != "$size" ] || : >/proc/$$/fd/1; exit ;;
	esac`
	u := newLogin(t, goHost(t, withStandIns(t, login{machine: ":"}, dd, "dd")))
	u.run("--log-limit", "100M", "--wait", "-n", "job", "-c", "echo why; exit 3").gives(3, "state=failed")
	u.castoff("logs", "job").exits(0).prints("why\n")
}

// This sudo answers a password in the words of sudo-rs.
func TestRefusalsOfSudoRs(t *testing.T) {
	t.Parallel()
	s := bootSystemd(t)
	u := s.as(t, "asked", s.Addr)
	u.write("sudo", "#!/bin/sh\n"+`if [ "$1" = -n ]; then echo 'sudo: interactive authentication is required'; else cat /run/answer; fi >&2; exit 1`)
	u.ask("install sudo /usr/local/bin")
	u.env = []string{"CASTOFF_SUDO_PASSWORD=sesame"}
	for answer, want := range map[string]string{
		"sudo: Authentication failed, try again.\nsudo: Authentication required but not attempted": "rejected the password as wrong",
		"sudo: Incorrect authentication attempt":                                                   "rejected the password as wrong",
		"sudo: I'm sorry asked. I'm afraid I can't do that":                                        "sudoers must let",
		"sudo: Account validation failure, is your account locked?":                                "renewed or unlocked",
	} {
		u.write("answer", answer+"\n")
		u.ask("install answer /run")
		u.castoff("run", "--sudo", "-n", "job", "-c", ":").exits(125).says(want)
	}
}
