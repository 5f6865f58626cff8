# Seeing a run start, and watching it for --settle.

$Superseded = 'the run was replaced or stopped before its payload started'
$EndedHint = 'look for security software or a policy that ends PowerShell, or try another --detach method'

# Test-Begun says whether the payload has started: with --login, only once the profile has been passed.
function Test-Begun([hashtable]$Run) {
    return (Get-Word $Run payload 2) -and (Get-Word $Run exit) -ne '-' -and (Read-Text "$($Run.Path)\starting") -ne 'profile'
}

function Test-Queued([hashtable]$Run) { return $Run.Supervisor -and $Run.Record['queued'] -and -not $Run.Record['payload'] }

# Confirm-Run returns the run once it has a heartbeat and has started or is
# queued, or once it is cancelled or over.
function Confirm-Run([string]$Path) {
    while ($true) {
        $run = Read-Run $Path
        if ((Test-Over $run) -or (Test-Cancelled $run)) { return $run }
        if (((Test-Begun $run) -or (Test-Queued $run)) -and (Get-Beat $Path)) { return $run }
        if ((Get-Clock) -gt $LaunchState.Deadline) { Exit-Call unknown "run $($run.Id) did not start within the start timeout" 'allow more time with --start-timeout' }
        Wait-Record $run 300
    }
}

# Assert-Started ends the call if a confirmed run has neither started nor is queued.
function Assert-Started([hashtable]$Run) {
    if ((Test-Begun $Run) -or (Test-Queued $Run)) { return }
    if (-not $Run.Lines.Length) { Exit-Call unknown "$($Run.Path) was deleted during the launch" }
    if ($Run.Payload) { Exit-Call unknown 'the supervisor has gone, and the payload may yet start' }
    if (-not $Run.Record['supervisor'] -and -not $Run.Record['payload']) { Exit-Call unknown "the supervisor has not answered, and $($Run.Path) cannot be written" }
    $CallState.Unsure = $false
    if ((Get-StopCause $Run) -eq 'timed_out') { Exit-Call failed 'the time limit passed while the PowerShell profile was loading' 'change the profile, or leave out --login' }
    if (Get-StopCause $Run) { Exit-Call failed $Superseded }
    if ($Run.Record['shutdown']) { Exit-Call failed 'the host is shutting down' }
    if ($Run.Record['exit']) { Exit-Call failed "the payload did not start: $((@('') + @(Get-Tail $Run.Path))[-1] -replace '^castoff: ')" }
    Exit-Call failed "before it started the payload, $(Get-Death $Run.Path (Get-Word $Run supervisor 3) (Find-Exit))" $EndedHint
}

# Wait-Settled watches a run for --settle, counted from when PowerShell reaches the payload.
# On a host that has just booted, that can take longer than the watch.
function Wait-Settled([hashtable]$Run) {
    $settled = Get-Deadline $Request['settle']
    $starting = [long]$Request['settle'] -gt 0
    while (-not (Test-Over $Run) -and $Run.Pause -ne 'reboot' -and ($starting -or (Get-Clock) -lt $settled)) {
        if ($starting) {
            $starting = [bool](Read-Text "$($Run.Path)\starting")
            if ($starting -and (Get-Clock) -gt $LaunchState.Deadline) {
                Send-Line 'warn PowerShell has not reached the payload within the start timeout, so an early failure would not show here'
                break
            }
            $settled = Get-Deadline $Request['settle']
        }
        Wait-Record $Run ([Math]::Min([long]400, [Math]::Max([long]0, 10 * ($settled - (Get-Clock))) + 10))
        $Run = Update-Run $Run
    }
    return $Run
}
