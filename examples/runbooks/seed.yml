host: web-1
script: seed.sh
once: true
wait: true
