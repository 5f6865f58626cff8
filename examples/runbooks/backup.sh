#!/bin/sh
# Stands for a backup of its argument that takes ten minutes.
echo "backing up ${1:-everything}"
sleep 600
