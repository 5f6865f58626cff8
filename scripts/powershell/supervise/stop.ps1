# The supervisor's part in a stop.

# Granted are the pids that hold the job object. Asked says that Ctrl-C was sent, and Swept that the tree was ended.
$StopState = @{ Granted = @(); Asked = $false; Swept = $false }

# A job object loses its name with its last handle, and stop needs the name. So
# each process gets a handle to keep, in case this supervisor is killed.
function Grant-Tree {
    $api = Get-Win32
    $StopState.Granted = @(foreach ($id in Get-TreePid $SupervisorState.Tree) {
            if ($StopState.Granted -contains $id) { $id; continue }
            $process = $api::OpenProcess(0x40, $false, $id)
            if ($process -eq [IntPtr]::Zero) { continue }
            if ($api::DuplicateHandle([IntPtr]-1, $SupervisorState.Tree, $process, [byte[]]::new(8), 4, $true, 0)) { $id }
            [void]$api::CloseHandle($process)
        })
}

# Send-Interrupt sends one Ctrl-C. A payload that it misses is ended after the grace.
function Send-Interrupt {
    if (-not $StopState.Asked) { $StopState.Asked = (Get-Win32)::GenerateConsoleCtrlEvent(0, 0) }
}

# Complete-Stop sees a stop through if whoever began it has died, and says whether one is still going on.
function Complete-Stop {
    $run = $SupervisorState.Run
    if (-not $run.Record['stop'] -or $run.Record['swept'] -or $StopState.Swept) { return $false }
    if ((Get-Word $run stop 2) -ne "$PID" -and (Test-Alive $run.Record['stop'] 2)) { return $true }
    $StopState.Swept = $true
    [void](Stop-Tree $run (Get-Deadline $Request['grace']))
    return $false
}

function Wait-Stop([string]$Path) {
    Send-Pulse
    while ((Complete-Stop) -and [IO.File]::Exists("$Path\record")) { Wait-Moment 50 }
}
