#!/bin/sh
# Copies the folder that --file sent into the working folder.
set -eu

: "${API_TOKEN:?is needed}"
cp -R "$CASTOFF_FILES/site" .
echo "deployed $(ls site) to $(pwd) for $REGION, with $WORKERS workers"
