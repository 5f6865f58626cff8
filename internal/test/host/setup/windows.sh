#!/bin/sh
# Sets up the Windows test host under the test cache: Wine 10 in a Debian
# trixie chroot, with the Windows build of PowerShell 7. Also installs
# pyspnego, which checks the WinRM client's NTLM and Kerberos, and the reference
# assemblies of .NET Framework 4.5, which show what PowerShell 5.1 can use.
# Run it as root. Each step is done once; a step that was cut short starts over.
set -eu

cache=${CASTOFF_TEST_CACHE:-/var/cache/castoff-test}/windows
root=$cache/root

step() {
	[ ! -e "$cache/$1.done" ] || return 0
	echo "windows test host: $1"
	# Not in a condition, where the shell would ignore set -e.
	(
		trap '[ $? = 0 ] || tail -n 30 "$cache/$1.log" >&3' EXIT
		"$1"
	) 3>&2 >"$cache/$1.log" 2>&1
	: >"$cache/$1.done"
}

# Debian 12's own Wine 8 cannot run programs built by this Go.
wine() {
	rm -rf "$root" "$cache/prefix.done"
	# The namespace keeps debootstrap's mounts from outliving an interrupted run.
	unshare --mount debootstrap --variant=minbase --include=wine,wine64 trixie "$root"
	rm -f "$root"/var/cache/apt/archives/*.deb
}

powershell() {
	rm -f "$cache/prefix.done"
	sh "$(dirname "$0")/conda" "$cache/powershell" --platform win-64 powershell=7.5.4
}

pyspnego() {
	sh "$(dirname "$0")/conda" "$cache/pyspnego" pyspnego python-gssapi pykrb5
}

# The package is not installed: it would bring all of Mono.
framework() {
	rm -rf "$cache/framework"
	mkdir "$cache/framework"
	cd "$cache/framework"
	apt-get download mono-devel
	api=./usr/lib/mono/4.5-api
	dpkg-deb --fsys-tarfile mono-devel_*.deb | tar -x --strip-components 5 "$api/mscorlib.dll" "$api/System.dll" "$api/System.Core.dll"
	rm mono-devel_*.deb
}

# inside runs a shell line in the chroot. Its pid namespace takes Wine's daemons with it.
inside() {
	# shellcheck disable=SC2016 # expanded by the inner shell
	unshare --mount --pid --fork --kill-child sh -ec '
		mount --rbind /dev "$1/dev"
		mount -t proc proc "$1/proc"
		exec chroot "$1" env -i HOME=/root USER=tester LANG=C.UTF-8 PATH=/usr/lib/wine:/usr/bin \
			WINEPREFIX=/prefix WINEDEBUG=-all sh -ec "$2"' sh "$root" "$1"
}

prefix() {
	rm -rf "$root/prefix"
	# mscoree is off for the first boot only: PowerShell crashes without it.
	# Without a graphics driver no console opens, and PowerShell exits 0 in silence.
	inside 'export WINEDLLOVERRIDES="mscoree=;mshtml="
		wine64 wineboot -i
		wine64 reg add "HKCU\Software\Wine\Drivers" /v Graphics /d null /f
		wineserver -w'
	echo disable >"$root/prefix/.update-timestamp"
	home=$root/prefix/drive_c/windows/system32/WindowsPowerShell/v1.0
	cp -a "$cache/powershell/powershell/." "$home/"
	cp "$home/pwsh.exe" "$home/powershell.exe"
	# Wine has no WMI provider host. Each test host puts a stand-in module here.
	rm "$home"/Modules/CimCmdlets/*
}

main() {
	mkdir -p "$cache/run" # each host mounts its own files here
	exec 9>"$cache/lock"
	flock 9
	sh "$(dirname "$0")/packages.sh"
	(
		step powershell
		step pyspnego
		step framework
	) &
	downloads=$!
	step wine
	wait "$downloads"
	step prefix
}

main
