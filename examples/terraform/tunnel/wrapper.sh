#!/bin/sh
# Usage: wrapper.sh SSH_CONFIG BASTION PORT TARGET
#
# Stands for any tunnel script whose child does the work. Ending this script
# leaves ssh holding the port.
set -eu

echo "forwarding port $3 to $4 through $2"
ssh -F "$1" -N -o BatchMode=yes -o ExitOnForwardFailure=yes -L "127.0.0.1:$3:$4" -- "$2" &
wait $!
