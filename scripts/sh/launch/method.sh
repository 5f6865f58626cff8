# Choosing the ways out of the session.

methods='' # those to try, in order

# choose_methods sets methods to those worth trying, in order, or refuses.
choose_methods() {
	find_scope
	if has setsid; then
		methods=setsid
	elif find_forker; then
		methods='nohup'
	else
		fail refused 'this host has no way to detach a job' 'install setsid (util-linux) or perl'
	fi
	if [ "$req_detach" != auto ]; then
		force_method
	elif [ "$scope" ]; then
		methods="systemd $methods"
	else
		refuse_if_killed
	fi
}

refuse_if_killed() {
	find_killer || return 0
	refuse_without_scope "the job would not survive: $result" '; --detach setsid starts it anyway'
}

# refuse_without_scope TEXT END_OF_HINT
refuse_without_scope() {
	name_login
	fail refused "$1" "${req_cure:-use --sudo, or turn on linger}: sudo loginctl enable-linger $login_name$2"
}

# find_forker sets result to something that can leave the session without setsid(1).
find_forker() {
	for result in perl daemon python3 bash; do
		if has "$result"; then return 0; fi
	done
	return 1
}
