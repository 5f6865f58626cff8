# Queues. Runs only ever leave a run's "ahead", so no lock is needed here.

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
