# --ready log:TEXT. With --log-limit the text may come and go between two looks, so
# the relay looks too, before it removes a part.

log_is_ready() {
	local answer
	if [ "$req_log_limit" ]; then
		answer=$(count_text_in_parts "$1")
		if text_was_noted "$1"; then return 0; fi
	else
		answer=$(if [ "$r_offset" ]; then tail -c "+$((r_offset + 1))" | count_ready_lines; else count_ready_lines; fi <"$1/log")
	fi
	case $answer in [1-9]*) return 0 ;; 0) ;; *) return 2 ;; esac
	# Without cat, the text may be held up on its way to the log.
	if [ "$elapsed" -ge "$req_start_timeout" ] && ! cat </dev/null; then return 2; fi
	return 1
}

count_ready_lines() { LC_ALL=C grep -Fc -e "$req_ready_value"; }

# count_text_in_parts RUN prints how many lines of the loaded run's attempt hold the text.
count_text_in_parts() {
	find_part "$1"
	cat ${part:+"$part"} "$1/log" | tail -c "+$((${r_offset:-0} > part_start ? ${r_offset:-0} - part_start + 1 : 1))" |
		LC_ALL=C grep -Fc -e "$req_ready_value"
} 2>/dev/null

# text_was_noted RUN is about the loaded run's attempt.
text_was_noted() {
	local line
	{ IFS= read -r line <"$1/ready"; } 2>/dev/null && [ "$line" = "${r_offset:-0} $req_ready_value" ]
}

# note_ready_text RUN
note_ready_text() {
	load_record "$1"
	if text_was_noted "$1"; then return 0; fi
	case $(count_text_in_parts "$1") in [1-9]*) printf '%s\n' "${r_offset:-0} $req_ready_value" >"$1/ready" ;; esac
}
