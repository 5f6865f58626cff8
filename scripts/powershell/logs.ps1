# The verb logs.

# Send-Log sends what the log holds beyond $State.Offset. The file is not kept
# open, which would keep its folder from being removed.
function Send-Log([string]$Path) {
    $log = Open-Log $Path
    try {
        $end = $log.Length
        if ($end -lt $State.Offset -and $log -is [IO.FileStream]) {
            Send-Line 'truncated'
            $State.Offset = 0
        }
        $buffer = $State.Buffer
        while ($State.Offset -lt $end) {
            $log.Position = $State.Offset
            $count = $log.Read($buffer, 0, [Math]::Min([long]$buffer.Length, $end - $State.Offset))
            if (-not $count) { break }
            Send-Line "bytes $($State.Offset) $([Convert]::ToBase64String($buffer, 0, $count))"
            $State.Offset += $count
            Send-Pulse
        }
    } finally {
        $log.Dispose()
    }
}

function Invoke-Logs {
    Open-Directory
    $runs = @(Select-Run)
    $chosen = $runs[-1]
    foreach ($run in $runs) { if ($run.Live -and -not (Test-Waiting $run)) { $chosen = $run } }
    Send-Block $chosen

    $State.Buffer = [byte[]]::new(24KB)
    $State.Offset = [long]$Request['offset']
    if ([long]$Request['tail'] -ge 0) {
        $log = Open-Log $chosen.Path
        try { $State.Offset = Find-Tail $log $Request['tail'] 0 } finally { $log.Dispose() }
        # A client that reconnects has to know the offset, even if no byte follows.
        Send-Line "bytes $($State.Offset) "
    }
    Send-Log $chosen.Path
    if (-not $Request['follow']) { return }
    $chosen = Watch-Run $chosen { Send-Log $chosen.Path }
    Send-Log $chosen.Path
    Send-Block $chosen
}
