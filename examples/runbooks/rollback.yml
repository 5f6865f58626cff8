inventory: hosts.ini
script: upgrade.sh
args: [2.4]
batch: 1
once: latest
wait: true
