# The supervisor: steps 5 and 7 of a launch. Its request is the launcher's handover.

# Start-Payload waits for a place, and returns the payload's process, or nothing if it was cancelled.
function Start-Payload([string]$Path) {
    while ($true) {
        $run = Read-Record $Path
        if ($run.Record['payload'] -or -not $run.Lines.Length) { return }
        $ahead = @(Get-Ahead $Path)
        if (Test-Place $run.Job $ahead) { break }
        # The back of a long queue has more to look at, and less reason to.
        Wait-Record $run ([Math]::Min([long][Math]::Min(2000, 250 * $ahead.Length), [long]$Request['heartbeat']))
    }
    $api = Get-Win32
    $tree = New-Tree $Request['login']
    Add-Record $Path "tree job $($tree.Name)"
    # The payload shares this console: it speaks UTF-8, and must not inherit a deaf ear for Ctrl-C.
    [void]$api::SetConsoleCP(65001)
    [void]$api::SetConsoleOutputCP(65001)
    [void]$api::SetConsoleCtrlHandler([IntPtr]::Zero, $false)
    Set-RunEnvironment $run
    $command = @{ Program = $Request['program']; Line = $Request['line']; Variables = @(Get-List variables) }
    $process = New-TreeProcess $command $tree.Handle "$Path\log"
    [void]$api::SetConsoleCtrlHandler([IntPtr]::Zero, $true)
    $claimed = $false
    try {
        $State.Tree = $tree.Handle
        Grant-Tree
        $claimed = Request-Line $Path "payload $(Get-Identity $process.Id) $(Get-Time)"
    } finally {
        if ($claimed) { [void]$api::ResumeThread($process.Thread) } else { [void]$api::TerminateJobObject($tree.Handle, 1) }
    }
    if ($claimed) { return $process }
}

# Complete-Stop sees a stop through if whoever began it has died, and says whether one is still going on.
function Complete-Stop {
    $run = $State.Run
    if (-not $run.Record['stop'] -or $run.Record['swept'] -or $State.Swept) { return $false }
    if ((Get-Word $run stop 2) -ne "$PID" -and (Test-Alive $run.Record['stop'] 2)) { return $true }
    $State.Swept = $true
    [void](Stop-Tree $run (Get-Deadline $Request['grace']))
    return $false
}

function Wait-Payload([string]$Path, [hashtable]$Process) {
    $limit = [long]::MaxValue
    if ([long]$Request['time-limit']) { $limit = Get-Deadline $Request['time-limit'] }
    $pause = [int][Math]::Min([long]500, [long]$Request['heartbeat'])
    while ($State.Api::WaitForSingleObject($Process.Handle, $pause)) {
        if ((Get-Clock) -ge $limit) {
            $limit = [long]::MaxValue
            try { Add-Record $Path "stop timed_out $(Get-Identity $PID)" } catch { [void]$State.Api::TerminateJobObject($State.Tree, 1) }
        }
        Send-Pulse
        [void](Complete-Stop)
    }
    Send-Pulse
    while ((Complete-Stop) -and [IO.File]::Exists("$Path\record")) { Wait-Moment 50 }
    return Get-ExitCode $Process
}

# Remove-OldRun keeps a job's last 10 finished runs, counting this one.
function Remove-OldRun([string]$Path) {
    $job = [IO.Path]::GetDirectoryName($Path)
    if (@(Get-Folder $job).Length -le 10) { return }
    $finished = @(foreach ($run in Get-Run $job) { if (-not $run.Live -and $run.Path -ne $Path) { $run } })
    for ($i = 0; $i -lt $finished.Length - 9; $i++) {
        try { if (-not @(Get-RunPid $finished[$i]).Length) { Remove-Run $finished[$i].Path } } catch {
            # Something has one of its files open. The next run tries again.
        }
    }
}

function Write-Exit([string]$Path, [string]$Code) {
    # SM_SHUTTINGDOWN: the code is then Windows' doing, not the payload's.
    if ('0', '-' -notcontains $Code -and (Get-Win32)::GetSystemMetrics(0x2000)) { return Add-Record $Path 'shutdown' }
    try { Remove-Task $Path; Remove-OldRun $Path } catch {
        # Tidying must not cost the result.
    }
    # On a full disk the result waits for room.
    while ([IO.File]::Exists("$Path\record")) {
        try {
            $run = Read-Record $Path
            if ($Code -eq '0' -and -not $run.Record['stop']) {
                [IO.File]::WriteAllText("$([IO.Path]::GetDirectoryName($Path))\succeeded.$(Get-Word $run request)", "$($run.Id)`n")
            }
            return Add-Record $Path "exit $Code $(Get-Time) $(Get-Clock)"
        } catch {
            Wait-Moment 1000
        }
    }
}

function Invoke-Supervisor {
    Read-Request
    $path = $Request['path']
    $State.Tree = [IntPtr]::Zero
    $State.Granted = @()
    $State.Size = 0
    $State.Asked = $State.Swept = $State.Ended = $false
    $State.Run = Read-Record $path
    $State.Task = [bool]$State.Run.Record['task']
    # A retry may have made a new run in the same folder, whose files are not there yet.
    if ($State.Run.Record['supervisor'] -or ($State.Run.Record['launcher'] -join ' ') -ne "launcher $($Request['launcher'])") { return }
    Write-Heartbeat
    if (-not (Request-Line $path "supervisor $(Get-Identity $PID) $($Request['method'])")) { return }

    $code = '-'
    $process = $null
    try { $process = Start-Payload $path } catch {
        [IO.File]::AppendAllText("$path\log", "castoff: $(Get-Cause $_)`r`n")
    }
    if ($process) { $code = Wait-Payload $path $process }
    Write-Exit $path $code
    # Daemons may pass the job on to children that hold no handle, and need a Ctrl-C from stop.
    $State.Ended = $true
    while (@(Get-TreePid $State.Tree).Length) { Wait-Moment 500 }
}
