inventory: nodes.csv
script: join.sh
host-var: [role, index]
secret: [TOKEN]
once: true
wait: true
