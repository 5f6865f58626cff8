// Package scenario has only tests. They use the built castoff as a person
// would, and hold it to what the documents promise.
//
// TestScenarios runs one list of job scenarios on every kind of host. To add a
// real one, which gets a castoff-test-* folder in the login's home for each
// scenario, name it as on the command line:
//
//	CASTOFF_TEST_HOST='-H winrms://Administrator@win-1 --password-file /path/to/password' \
//	CASTOFF_TEST_OS=windows go test ./internal/scenario -run Scenarios/named
//
// The other tests give Unix hosts and the network the faults that they can have.
package scenario
