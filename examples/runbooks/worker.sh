#!/bin/sh
# Stands for a service: it warms up, then touches worker.alive for ten minutes.
echo 'warming up'
sleep 1
echo 'accepting work'
rounds=0
while [ $((rounds += 1)) -le 120 ]; do
	date >worker.alive
	sleep 5
done
