#!/bin/sh
# Stands for a long installation, whose work must be in the image.
set -eu

echo 'installing'
sleep 3
echo 'installed'
