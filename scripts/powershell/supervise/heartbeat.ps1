# What a supervisor does whenever it waits, in place of a call's reply.ps1.

# Pulse is when the next beat is due, and Size that of the record when it was last read.
# Task says that the launcher's task may need deleting, and Ended that the beats are over.
$PulseState = @{ Pulse = 0; Size = 0; Task = $false; Ended = $false; Alive = $null }

# A supervisor has nobody to tell.
function Send-Line([string]$Line) { }

function Write-Heartbeat {
    $now = Get-Clock
    $PulseState.Pulse = $now + [long]$Request['heartbeat']
    Write-Stream ([IO.File]::Open("$($SupervisorState.Run.Path)\heartbeat", 'OpenOrCreate', 'Write', 'ReadWrite,Delete')) "$now $now .`n"
}

# Windows deletes this file when the supervisor dies, so cmd.exe can tell that the run is alive.
function Open-Alive([string]$Path) {
    try { $PulseState.Alive = Open-Transient "$Path\alive" } catch {
        # A client that does not find it inspects the run.
    }
}

function Close-Alive {
    if ($PulseState.Alive) { $PulseState.Alive.Dispose() }
    $PulseState.Alive = $null
}

# Send-Pulse beats when it is time, and answers a new stop line with a Ctrl-C.
function Send-Pulse {
    try {
        if ($SupervisorState.Tree -ne [IntPtr]::Zero) {
            Grant-Tree
            $record = [IO.FileInfo]::new("$($SupervisorState.Run.Path)\record")
            if ($record.Exists -and $record.Length -ne $PulseState.Size) {
                $size = $record.Length
                $SupervisorState.Run = Read-Record $SupervisorState.Run.Path
                $PulseState.Size = $size
                if ($SupervisorState.Run.Record['stop']) { Send-Interrupt }
            }
        }
        if (-not $PulseState.Ended -and (Get-Clock) -ge $PulseState.Pulse) { Write-Heartbeat }
        if ($PulseState.Task -and -not (Test-Alive $SupervisorState.Run.Record['launcher'])) {
            # The launcher deletes the task, unless it was killed first.
            $PulseState.Task = $false
            Remove-Task $SupervisorState.Run.Path
        }
    } catch {
        # A missed beat shows as stalled. It is no reason to abandon the payload.
    }
}
