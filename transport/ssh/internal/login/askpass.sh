#!/bin/sh
# ssh runs this with a question, and reads the answer from its output. castoff is
# at the other end of the two pipes. A notice, of the kind "none", takes no answer.
set -u
printf '%s:%s\000' "${SSH_ASKPASS_PROMPT-}" "$1" >"${0%/*}/question" || exit
if [ "${SSH_ASKPASS_PROMPT-}" != none ]; then
	IFS= read -r answer <"${0%/*}/answer" || exit
	printf '%s\n' "$answer"
fi
