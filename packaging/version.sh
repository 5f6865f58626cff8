#!/bin/sh
# Prints the version of the checkout in the current folder, in a form that dpkg
# sorts: 1.2.0 at the tag v1.2.0, and 1.2.0+3.g1a2b3c4 three commits later.
set -eu

if tag=$(git describe --tags --abbrev=0 --match 'v[0-9]*' 2>/dev/null); then
	commits=$(git rev-list --count "$tag..HEAD")
else
	tag=v0.0.0
	commits=$(git rev-list --count HEAD)
fi
build=
[ "$commits" -eq 0 ] || build=$commits.g$(git rev-parse --short HEAD)
[ -z "$(git status --porcelain)" ] || build=${build:+$build.}dirty
echo "${tag#v}${build:++$build}"
