# A call from a client.

concluded='' # the call has its answer

# main VERB is the entry point.
main() {
	eval "$castoff_request"
	reply hello 1 unix
	read_system
	find_home
	"$1"
	concluded=1
	reply 'done'
}
