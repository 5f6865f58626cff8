package main

// reference is the part of the manual that --help leaves out.
func reference(w writer) {
	w.section("Results and messages")
	w.paragraph("Results go to standard output, and progress and messages to standard error. With `logs` and `--follow`, standard output holds the log alone. Text from a host has its control characters escaped, except in the log of a single host. Plain output is for people and may change; programs use `--json`.")
	w.paragraph("There is no `-p`, which other tools read as a port, a password or the parallelism. A flag with an empty value is an error, since that is what an unset shell variable gives.")

	w.section("JSON")
	w.paragraph("`--json` prints one object a line, for each host and run. Every selected host gets one, even after a failure or an interrupt; only a host with no jobs gets none from a bare `status`. A usage error selects no hosts and prints no JSON. Fields that do not apply are left out.")
	w.code([]string{
		`{"host":"ops@web-1","name":"install","run":"9f2c41d07a3be856","outcome":"started","state":"running","pid":4211,"method":"setsid","heartbeat_age_s":0}`,
	})
	w.list("Field", "Value", [][2]string{
		{"`host`", "The host as it was named, after range expansion; `local` for `--local`."},
		{"`name`, `run`", "The job's name and the run's id."},
		{"`outcome`", "From `run` only: `started` (even if it has ended since), `queued`, `kept`, `skipped`, `refused` (the host was reached, and starting would be wrong), `not_started` (certainly not) or `unknown` (it may have started)."},
		{"`state`", "`queued`, `running`, `stalled` (alive, three heartbeats missed), `succeeded`, `failed`, `stopped`, `timed_out` or `lost` (the supervisor went without a result)."},
		{"`pid`", "The payload's."},
		{"`method`", "`setsid`, `nohup` or `systemd`; `start-process`, `breakaway`, `task` or `wmi`."},
		{"`heartbeat_age_s`", "Seconds since the last heartbeat, by the host's clock."},
		{"`exit_code`", "The payload's, whole: a Windows code may be large or negative."},
		{"`position`", "A queued run's place; 1 is next."},
		{"`started_at`, `ended_at`", "RFC 3339 in UTC, by the host's clock."},
		{"`log_path`, `heartbeat_path`", "Files on the host."},
		{"`reason`", "Why the run is in its state, where that needs saying."},
		{"`log_tail`", "The last log lines of a launch that failed early or was not ready."},
		{"`os`, `system`, `notes`", "From `check`: the kind of host, its system, and what could kill a job there."},
		{"`error`, `hint`", "Why castoff could not finish on this host, and what to do. A job that fails is no error; nor is an interrupt of `run` once the launch is confirmed."},
	})
	w.paragraph("With `logs` or `--follow`, each line of the log comes first as an object of its own, with `host`, `name` and `log`. `log` keeps its newline, so joining the values gives the log. A line that is not UTF-8 has `log_base64` instead, and one longer than 64 KiB comes in pieces. The host's result follows its last line, and has neither field.")
	w.code([]string{
		`{"host":"ops@web-1","name":"install","log":"unpacking\n"}`,
	})
	w.paragraph("`hosts --json` prints `host`, `transport` (`ssh`, `winrm`, `winrms` or `local`), `address`, `port` and `user`.")

	w.section("Exit codes")
	w.list("Code", "Meaning", [][2]string{
		{"0", "Done on every host. `status` and `stop` exit 0 whatever the states are."},
		{"the job's own", "There is one host, and `run`, `wait` or `logs -f` saw the job fail: 128+N for signal N, and 1 if a Windows code does not fit."},
		{"1", "A job failed on one of several hosts, or ended stopped, timed out or lost."},
		{"124", "`wait --timeout` ran out, or `--ready` was not met within `--start-timeout`."},
		{"125", "castoff could not do it on some host: usage, unreachable, refused, no such job, or outcome unknown. Also when its output could not be written."},
		{"130", "Interrupted by Ctrl-C, SIGTERM or SIGHUP, or by a reader that closed the pipe while hosts were unfinished."},
	})
	w.paragraph("Where hosts differ, the highest code counts. A job can exit with these codes itself; `--json` tells them apart.")

	w.section("Environment")
	w.list("Variable", "Use", [][2]string{
		{"`CASTOFF_PASSWORD`", "The login's password, unless `--password-file` is given."},
		{"`CASTOFF_SUDO_PASSWORD`", "The password for `--sudo`."},
		{"`SSH_AUTH_SOCK`", "The SSH agent."},
		{"`NO_COLOR`", "Turns colour off. `TERM=dumb` also gives plain lines of progress."},
	})
	w.paragraph("A password or passphrase that is needed and not given is asked for once, and only if standard input or standard error is a terminal.")
}
