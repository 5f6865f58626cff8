# yaml-language-server: $schema=../../docs/job.schema.json
inventory: hosts.ini
script: upgrade.sh
args: [2.10]
batch: 1,25%
once: true
wait: true
