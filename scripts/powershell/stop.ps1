# The verbs stop and cancel.

# Request-Cancel says whether the run's payload will never start.
function Request-Cancel([hashtable]$Run) {
    if (Test-Waiting $Run) { return Request-Line $Run.Path 'payload cancelled' }
    return (Get-Word $Run payload) -eq 'cancelled'
}

# Wait-End gives a supervisor whose payload has gone the time to say so, and
# ends one that is stuck.
function Wait-End([hashtable]$Run) {
    $deadline = Get-Deadline 30000
    while (-not (Test-Over ($Run = Update-Run $Run))) {
        if ((Get-Clock) -gt $deadline) {
            if ($Run.Supervisor) { Stop-Pid (Get-Word $Run supervisor) (Get-Word $Run supervisor 2) }
            else { Add-Record $Run.Path 'supervisor void' }
            Wait-Moment 500
            return Update-Run $Run
        }
        Wait-Record $Run 400
    }
    return $Run
}

# Stop-Run ends runs, and returns the pids that survive.
function Stop-Run([hashtable[]]$Runs) {
    # Half a stop is worse than one that nobody waits for.
    $State.Persist = $true
    Send-Line "busy $([int]([long]$Request['grace'] / 1000) + 60)"
    # From the back, or a run would take the place of one just cancelled.
    for ($i = $Runs.Length - 1; $i -ge 0; $i--) { [void](Request-Cancel $Runs[$i]) }
    $started = @(foreach ($run in $Runs) {
            $run = Update-Run $run
            if ($run.Record['payload'] -and (Get-Word $run payload) -ne 'cancelled') { $run }
        })
    $deadline = Get-Deadline $Request['grace']
    foreach ($run in $started) {
        try { Add-Record $run.Path "stop stopped $(Get-Identity $PID)" } catch { Send-Line "warn cannot record the stop: $(Get-Cause $_)" }
    }
    $survivors = @(foreach ($run in $started) { Stop-Tree $run $deadline })
    if (-not $survivors.Length) { foreach ($run in $Runs) { [void](Wait-End $run) } }
    $State.Persist = $false
    return $survivors
}

function Assert-Ended([int[]]$Survivors) {
    if ($Survivors) {
        Exit-Call failed "these processes could not be ended: $($Survivors -join ', ')" 'a process that is stuck in a driver ends only with a reboot'
    }
}

function Invoke-Stop {
    Open-Directory
    $all = @(Select-Run)
    $runs = @(foreach ($run in $all) { if ($run.Live -or @(Get-RunPid $run).Length) { $run } })
    if (-not $runs.Length) { return Send-Block $all[-1] }
    $survivors = @(Stop-Run $runs)
    foreach ($run in $runs) { Send-Block (Update-Run $run) }
    Assert-Ended $survivors
}

function Invoke-Cancel {
    Open-Directory
    $run = @(Select-Run)[-1]
    if (Request-Cancel $run) { [void](Wait-End $run) }
    Send-Block (Update-Run $run)
}
