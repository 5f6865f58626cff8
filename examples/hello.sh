#!/bin/sh
# Says hello every five seconds for a minute, and ends.
for count in 1 2 3 4 5 6 7 8 9 10 11 12; do
	echo "hello $count of 12"
	sleep 5
done
echo goodbye
