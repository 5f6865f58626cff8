# What a supervisor does whenever it waits, in place of a call's reply.ps1.

# A supervisor has nobody to tell.
function Send-Line([string]$Line) { }

function Write-Heartbeat {
    $now = Get-Clock
    $State.Pulse = $now + [long]([long]$Request['heartbeat'] / 10)
    $file = [IO.File]::Open("$($Request['path'])\heartbeat", 'OpenOrCreate', 'Write', 'ReadWrite,Delete')
    try {
        $bytes = $Utf8.GetBytes("$now $now .`n")
        $file.Write($bytes, 0, $bytes.Length)
    } finally {
        $file.Dispose()
    }
}

# A job object loses its name with its last handle, and stop needs the name. So
# each process gets a handle to keep, in case this supervisor is killed.
function Grant-Tree {
    $api = $State.Api
    $members = @(Get-TreePid $State.Tree)
    foreach ($id in $members) {
        if ($State.Granted -contains $id) { continue }
        $process = $api::OpenProcess(0x40, $false, $id)
        if ($process -eq [IntPtr]::Zero) { continue }
        [void]$api::DuplicateHandle([IntPtr]-1, $State.Tree, $process, [byte[]]::new(8), 4, $true, 0)
        [void]$api::CloseHandle($process)
    }
    $State.Granted = $members
}

# Send-Pulse beats when it is time, and answers a new stop line with a Ctrl-C.
function Send-Pulse {
    try {
        if ($State.Tree -ne [IntPtr]::Zero) {
            Grant-Tree
            $record = [IO.FileInfo]::new("$($Request['path'])\record")
            if ($record.Exists -and $record.Length -ne $State.Size) {
                $State.Size = $record.Length
                $State.Run = Read-Record $Request['path']
                if ($State.Run.Record['stop'] -and -not $State.Asked) {
                    $State.Asked = $true
                    [void]$State.Api::GenerateConsoleCtrlEvent(0, 0)
                }
            }
        }
        if (-not $State.Ended -and (Get-Clock) -ge $State.Pulse) { Write-Heartbeat }
        if ($State.Task -and -not (Test-Alive $State.Run.Record['launcher'])) {
            # The launcher deletes the task, unless it was killed first.
            $State.Task = $false
            Remove-Task $Request['path']
        }
    } catch {
        # A missed beat shows as stalled. It is no reason to abandon the payload.
    }
}
