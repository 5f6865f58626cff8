#!/bin/sh
# Makes fleet.svg, the README's picture, from what castoff prints on a terminal.
# It needs Go, OpenSSH's server, tmux, and Python with Rich (Debian's python3-rich).
# Usage: [PYTHON=/usr/bin/python3] sh docs/images/fleet.sh
set -eu
cd "$(dirname "$0")/../.."

work=$(mktemp -d)
terminal() { tmux -S "$work/tmux" -f /dev/null "$@"; }
stop_job() { HOME=$work "$work/castoff" stop -q -F "$work/.ssh/config" --job "$work/backfill.yml" --limit db07; }
trap 'terminal kill-server 2>/dev/null || :; stop_job || :; rm -rf "$work"' EXIT
trap 'exit 130' INT TERM

CGO_ENABLED=0 go build -trimpath -o "$work/castoff" ./cmd/castoff
cp examples/runbooks/backfill.sh "$work"
printf '%s\n' 'host: db[01:12]' 'script: backfill.sh' 'args: [2026-02]' 'wait: true' >"$work/backfill.yml"

# Each host is a real sshd on this machine, with a home of its own. It talks over a pipe, so nothing listens.
for number in 01 02 03 04 05 06 07 08 09 10 11 12; do mkdir "$work/db$number"; done
touch "$work/db04/full" "$work/db07/locked"
mkdir "$work/.ssh"
for key in host .ssh/id_ed25519; do ssh-keygen -q -t ed25519 -N '' -f "$work/$key"; done
printf '%s\n' "HostKey $work/host" "AuthorizedKeysFile $work/.ssh/id_ed25519.pub" 'StrictModes no' >"$work/sshd_config"
echo "ProxyCommand /usr/sbin/sshd -i -f $work/sshd_config -o SetEnv=HOME=$work/%h" >"$work/.ssh/config"
[ "$(id -u)" != 0 ] || mkdir -p /run/sshd

# show NAME PATTERN COMMAND starts the command in a terminal, and prints that once it shows the pattern.
show() {
	terminal new-session -d -s "$1" -x 88 -y 12 -c "$work" env HOME="$work" PATH="$work:$PATH" sh -c "$3"
	tries=60
	until terminal capture-pane -t "$1" -p | grep -q "$2"; do
		[ $((tries -= 1)) -gt 0 ] || { echo "$3 never showed $2" >&2 && exit 1; }
		sleep 1
	done
	printf '\033[1m$ %s\033[0m\n%s\n\n' "$3" "$(terminal capture-pane -t "$1" -e -p)"
}
unset SSH_AUTH_SOCK NO_COLOR
{
	show run '11/12 .*db07 silent [1-9][0-9]s' 'castoff run --job backfill.yml'
	show watch '10 succeeded' 'castoff status --job backfill.yml --watch'
} >"$work/screen"

"${PYTHON:-python3}" - "$work/screen" docs/images/fleet.svg <<'END'
import io, pathlib, re, sys
from rich.console import Console
from rich.text import Text

console = Console(record=True, width=88, file=io.StringIO())
console.print(Text.from_ansi(pathlib.Path(sys.argv[1]).read_text().rstrip()))
svg = console.export_svg(title="castoff", unique_id="t")
# Some viewers drop leading spaces unless they are told to keep them.
svg = svg.replace("<text ", '<text xml:space="preserve" ')
# The picture should load nothing, so the reader's own monospace font is used.
pathlib.Path(sys.argv[2]).write_text(re.sub(r"@font-face \{.*?\}\s*", "", svg, flags=re.S))
END
