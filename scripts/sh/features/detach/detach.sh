# --detach METHOD.

# force_method sets methods to that one, or refuses.
force_method() {
	methods=$req_detach
	case $methods in
	systemd)
		[ "$cgroup" ] || fail refused '--detach systemd needs systemd, which does not run on this host'
		[ "$scope" ] || refuse_without_scope '--detach systemd needs root or linger' ''
		return
		;;
	setsid) has setsid || fail refused 'this host has no setsid' 'leave out --detach' ;;
	nohup) find_forker || fail refused '--detach nohup needs perl, python3, daemon or bash' 'leave out --detach' ;;
	esac
	if find_killer; then reply warn "--detach $methods was given, but $result; the job may not survive"; fi
}
