# --time-limit and --idle-limit.

# Kept says that the tree has been ended for a limit.
$LimitState = @{ Kept = $false }

function Watch-Limit([string]$Path, [hashtable]$Process) {
    if ($LimitState.Kept) { return }
    if ($SupervisorState.Overdue -or (Test-Late)) { Stop-Overdue $Path }
    elseif ($Request['idle_limit'] -and (Test-Idle $Path $Process)) { Stop-Overdue $Path " idle $($Request['idle_limit'])" }
}

# The time limit counts from the first attempt.
function Test-Late { return [long]$Request['time_limit'] -and (Get-Clock) -ge $SupervisorState.Origin + [long]$Request['time_limit'] }

# Test-Idle says that the log has not grown for too long. One that cannot be measured is not known to be silent.
function Test-Idle([string]$Path, [hashtable]$Process) {
    try {
        $log = Open-Log $Path
        Close-Log $log
    } catch {
        return $false
    }
    if (Test-Deleted $log) { return $false }
    if ($Process['LogEnd'] -ne $log.End) {
        $Process.LogEnd = $log.End
        $Process.IdleAt = Get-Deadline $Request['idle_limit']
    }
    return (Get-Clock) -ge $Process.IdleAt
}

# Stop-Overdue keeps a limit, for which it needs no file. Why ends the stop line.
function Stop-Overdue([string]$Path, [string]$Why) {
    if (-not $SupervisorState.Overdue) { $SupervisorState.Overdue = "stop timed_out $(Get-Identity $PID)$Why" }
    try { Add-Record $Path $SupervisorState.Overdue } catch {
        # Write-Exit tries again.
    }
    Send-Interrupt
    $deadline = Get-Deadline $Request['grace']
    while ((Get-Clock) -lt $deadline -and @(Get-TreePid $SupervisorState.Tree).Length) { Wait-Moment 100 }
    $LimitState.Kept = (Get-Win32)::TerminateJobObject($SupervisorState.Tree, 1)
}
