# Queues. Runs only ever leave a run's "ahead", so no lock is needed here.

# Get-Group returns the live runs of other jobs in the request's group. Own are
# this job's that stay live, whose number of slots must agree too.
function Get-Group([string]$JobFolder, [hashtable[]]$Own) {
    $group = $Request['group']
    if (-not $group) { return }
    $others = @(foreach ($folder in Get-Job) { if ($folder -cne $JobFolder) { Get-Run $folder } })
    foreach ($run in $others + $Own) {
        if (-not $run -or -not $run.Live -or (Get-Word $run group) -cne $group) { continue }
        if ((Get-Word $run group 2) -ne $Request['slots']) {
            $slots = Get-Word $run group 2
            Exit-Call refused "the group $group is live with $slots slots, not $($Request['slots'])" "pass --slots $slots, or wait until the group's runs have ended"
        }
        if ($run.Job -cne $Request['name']) { $run }
    }
}

# Test-Place says whether a run of Job may start, given the live runs ahead of
# it. A launcher passes Soon: a run ahead that is just starting holds nobody up.
function Test-Place([string]$Job, [hashtable[]]$Ahead, [switch]$Soon) {
    if (-not $Ahead) { return $true }
    foreach ($other in $Ahead) {
        if ($other.Job -ceq $Job) { return $false }
        if ((Test-Waiting $other) -and (-not $Soon -or $other.Record['queued'])) { return $false }
    }
    return $Ahead.Length -lt [int]$Request['slots']
}

# Wait-Place waits for the runs ahead, and says whether the payload is to start.
function Wait-Place([string]$Path) {
    while ($true) {
        $run = Read-Record $Path
        if ($run.Record['payload'] -or -not $run.Lines.Length) { return $false }
        $known = @{}
        $ahead = @(Get-Ahead $Path $known)
        # A service's daemons hold up its own job, but no group.
        $ahead += @(foreach ($name in $known.Keys) { if (($other = $known[$name]).Job -ceq $run.Job -and -not $other.Live -and (Test-Serving $other)) { $other } })
        # A shutdown that ends the runs ahead must not start this one.
        if (Test-Place $run.Job $ahead) { return -not (Test-Shutdown) }
        # The back of a long queue has more to look at, and less reason to.
        Wait-Record $run ([Math]::Min([long][Math]::Min(2000, 250 * $ahead.Length), 10 * [long]$Request['heartbeat']))
    }
}
