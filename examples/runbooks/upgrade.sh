#!/bin/sh
# Stands for an upgrade to the version in its argument. A file named hold, in
# the working folder, makes it fail.
set -eu

if [ -e hold ]; then
	echo 'this host is on hold' >&2
	exit 4
fi
echo "$1" >version
echo "upgraded to $1"
