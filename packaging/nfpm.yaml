# dist.sh runs nfpm in the folder that it made the archive of.
name: castoff
version: ${VERSION}
arch: ${ARCH}
section: admin
priority: optional
maintainer: The castoff authors
license: MIT
description: |
  start long-running scripts on Unix and Windows hosts
  castoff starts a script over SSH or WinRM or in place, fully detached, and
  confirms its heartbeat before it disconnects. It installs nothing on hosts.
contents:
  - {src: castoff, dst: /usr/bin/castoff}
  - {src: castoff.1.gz, dst: /usr/share/man/man1/castoff.1.gz}
  - {src: completions/castoff.bash, dst: /usr/share/bash-completion/completions/castoff}
  - {src: completions/castoff.fish, dst: /usr/share/fish/vendor_completions.d/castoff.fish}
  - {src: completions/_castoff, dst: /usr/share/zsh/vendor-completions/_castoff}
  - {src: LICENSE, dst: /usr/share/doc/castoff/copyright}
  - {src: NOTICES, dst: /usr/share/doc/castoff/NOTICES}
