# The verbs stop and cancel.

# Request-Cancel says whether the run's payload will never start.
function Request-Cancel([hashtable]$Run) {
    if (-not (Test-Waiting $Run)) { return Test-Cancelled $Run }
    try { return Request-Line $Run.Path 'payload cancelled' } catch {
        if (Test-Entry "$($Run.Path)\record") { throw }
        # Its launcher has given it up.
        return $true
    }
}

# Assert-Stoppable refuses, before anything is changed, a run whose processes cannot be
# ended, or which holds the server that this call came in through. Nothing can leave a job object.
function Assert-Stoppable([hashtable]$Run) {
    $tree = Open-Tree $Run -ToEnd
    if ($tree -ne [IntPtr]::Zero) { [void](Get-Win32)::CloseHandle($tree) }
    $members = @(Get-RunPid $Run)
    if ($members -notcontains $PID) { return }
    foreach ($process in [Diagnostics.Process]::GetProcesses()) {
        if ($members -contains $process.Id -and $process.ProcessName -match '^(sshd|tailscaled)') {
            Exit-Call refused "run $($Run.Id) started $($process.ProcessName) (pid $($process.Id)), and this call came in through it; a stop would end that server" `
                'run the server as a service, or stop the job over another connection'
        }
    }
}

# Write-Stop records a stop. If it cannot, the supervisor goes first: it would
# take an exit with 0 during the stop for a success.
function Write-Stop([hashtable]$Run) {
    try { return Add-Record $Run.Path "stop stopped $(Get-Identity $PID)" } catch { $why = Get-Cause $_ }
    Send-Line "warn cannot record the stop: $why"
    if (-not $Run.Supervisor -or $Run.Record['stop']) { return }
    # The job object's name must outlast the supervisor. This handle closes with the call.
    [void](Open-Tree $Run)
    $deadline = Get-Deadline 3000
    while (Test-Alive $Run.Record['supervisor']) {
        if ((Get-Clock) -gt $deadline) { Exit-Call failed "the stop of run $($Run.Id) cannot be recorded, and its supervisor cannot be ended: $why" }
        Stop-Pid (Get-Word $Run supervisor) (Get-Word $Run supervisor 2)
        Wait-Moment 50
    }
}

# Wait-End gives a supervisor whose payload has gone the time to say so, and
# ends one that is stuck.
function Wait-End([hashtable]$Run) {
    $deadline = Get-Deadline 3000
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

function Clear-Hook([hashtable[]]$Runs) {
    foreach ($run in $Runs) { if ($run.Record['hook'] -and ($why = Remove-Stray (Update-Run $run))) { Send-Line "warn $why" } }
}

# Stop-Run ends runs that have passed Assert-Stoppable, and returns the pids that survive.
# Without Daemons, one that has succeeded meanwhile keeps its product.
function Stop-Run([hashtable[]]$Runs, [switch]$Daemons) {
    # Half a stop is worse than one that nobody waits for.
    $CallState.Persist = $true
    Send-Line "busy $([int]([long]$Request['grace'] / 100) + 60)"
    # From the back, or a run would take the place of one just cancelled.
    for ($i = $Runs.Length - 1; $i -ge 0; $i--) { [void](Request-Cancel $Runs[$i]) }
    $started = @(foreach ($run in $Runs) {
            $run = Update-Run $run
            if (-not $Daemons -and (Test-Product $run)) { continue }
            if ((Get-Word $run payload 2) -or (Test-Damaged $run)) { $run }
        })
    $deadline = Get-Deadline $Request['grace']
    foreach ($run in $started) { Write-Stop $run }
    $survivors = @(foreach ($run in $started) {
            # A boot hook may have given it a new tree before the stop was written.
            if ($run.Record['hook']) { $run = Update-Run $run }
            Stop-Tree $run $deadline
        })
    if (-not $survivors.Length) {
        $survivors = @(foreach ($run in $Runs) { if (($run = Wait-End $run).Supervisor) { [int](Get-Word $run supervisor) } })
    }
    Clear-Hook $Runs
    $CallState.Persist = $false
    return $survivors
}

function Assert-Ended([int[]]$Survivors) {
    if ($Survivors) {
        Exit-Call failed "these processes could not be ended: $($Survivors -join ', ')" 'a process that is stuck in a driver ends only with a reboot'
    }
}

# Format-Product names a run's processes, or returns nothing if there are none.
function Format-Product([hashtable]$Run) {
    $left = @(Get-RunPid $Run)
    if (-not $left.Length) { return }
    $names = @(for ($i = 0; $i -lt [Math]::Min(10, $left.Length); $i++) {
            try { "$($left[$i]) ($([Diagnostics.Process]::GetProcessById($left[$i]).ProcessName))" } catch { $left[$i] }
        }) -join ', '
    if ($left.Length -gt 10) { $names += " and $($left.Length - 10) more" }
    return "run $($Run.Id) has succeeded, and its processes are left running: $names"
}

function Invoke-Stop {
    Open-Directory
    $daemons = [bool]$Request['daemons']
    $all = @(Select-Run)
    $active = @(foreach ($run in $all) { if (-not (Test-Over $run) -or @(Get-RunPid $run).Length) { $run } })
    Clear-Hook @(foreach ($run in $all) { if ($active -notcontains $run) { $run } })
    if (-not $active.Length) { return Send-Block (Get-Latest $all) }
    $runs = @(foreach ($run in $active) { if ($daemons -or -not (Test-Product $run)) { Assert-Stoppable $run; $run } })
    $survivors = @(Stop-Run $runs -Daemons:$daemons)
    $products = @(foreach ($run in $active) {
            Send-Block ($run = Update-Run $run)
            if (-not $daemons -and (Test-Product $run)) { Format-Product $run }
        })
    Assert-Ended $survivors
    if ($products.Length) {
        Exit-Call refused ($products -join '; ') 'they may be its product, such as a database that it restarted; to end them too, add --daemons. A plain rm leaves them running'
    }
}

function Invoke-Cancel {
    Open-Directory
    $run = @(Select-Run)[-1]
    if (Request-Cancel $run) { [void](Wait-End $run) }
    Send-Block (Update-Run $run)
}
