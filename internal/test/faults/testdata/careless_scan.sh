# shellcheck shell=sh disable=SC2034,SC2154
# The control: a scan_trees that takes a listing that failed for one with no processes.

scan_trees() {
	groups='' spared='' blind=''
	ask_trees
	members=${result%%/*}
	[ "$members" ]
}
