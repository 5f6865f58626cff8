#!/bin/sh
# Stands for a long bootstrap: it checks its settings, then works for ten minutes.
set -eu

role=${1-}
echo "checking the role $role"
case $role in
web | db) ;;
*)
	echo "there is no role $role: choose web or db" >&2
	exit 3
	;;
esac
[ -z "${JOIN_TOKEN-}" ] || echo "joining with a token of ${#JOIN_TOKEN} characters"

# The examples wait for this line, so a bad setting fails the apply.
echo 'settings accepted'

for step in 1 2 3 4 5 6 7 8 9 10; do
	echo "step $step of 10"
	sleep 60
done
