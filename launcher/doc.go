// Package launcher starts a job on a host, fully detached, and manages it later.
//
// Describe the job in a [Request], check it once with [NewPlan], and give the
// plan to [Host.Launch] for as many hosts as you like. Hosts hold all state, so
// any program with the same login can pick the job up by name.
//
// A host has jobs, each with a name. A run is one execution of a job. Its
// supervisor starts the payload, writes the heartbeat and records the exit.
//
// A job that fails is no error: errors say that castoff could not do what was
// asked, and [Run.Err] says how the job did. Text in errors and runs may come
// from the host, so escape its control characters before showing it.
package launcher
