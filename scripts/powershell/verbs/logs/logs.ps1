# The verb logs.

# Offset is how far the log has been sent, File which file that was, and Missed that its loss has been reported.
$FollowState = @{ Offset = [long]0; File = ''; Missed = $false }

# Get-FileId returns what tells an open file from another of the same name, or nothing.
function Get-FileId([IO.FileStream]$File) {
    $about = [byte[]]::new(52)
    if (-not (Get-Win32)::GetFileInformationByHandle($File.SafeFileHandle.DangerousGetHandle(), $about)) { return '' }
    return [string][BitConverter]::ToInt64($about, 44)
}

# Send-Log sends what the log holds beyond $FollowState.Offset. The file is not kept
# open, which would keep its folder from being removed.
function Send-Log([string]$Path) {
    $log = Open-Log $Path
    try {
        if (Test-Deleted $log) {
            if (-not $FollowState.Missed) { Send-Line 'warn the log was deleted on the host, and the rest of it is missing' }
            $FollowState.Missed = $true
            return
        }
        $file = ''
        if (-not $log.File) { $file = Get-FileId $log.Newer }
        $replaced = $FollowState.File -and $file -and $file -ne $FollowState.File
        $FollowState.File = $file
        if ($replaced) { Send-Line 'warn the log was replaced on the host, and what the job prints from now on is missing' }
        if ($replaced -or $log.End -lt $FollowState.Offset) {
            Send-Line 'truncated'
            $FollowState.Offset = 0
        }
        if ($FollowState.Offset -lt $log.Start) {
            Send-Line "gone $($log.Start)"
            $FollowState.Offset = $log.Start
        }
        if ($log.End -eq $FollowState.Offset) { return }
        while ($FollowState.Offset -lt $log.End) {
            $text = Read-Log $log $FollowState.Offset ([Math]::Min([long]24KB, $log.End - $FollowState.Offset))
            if (-not $text -and $FollowState.Offset -lt $log.Split) { throw "$($log.File) has been truncated" }
            # The log has just shrunk.
            if (-not $text) { return Send-Log $Path }
            Send-Line "bytes $($FollowState.Offset) $([Convert]::ToBase64String($Latin1.GetBytes($text)))"
            $FollowState.Offset += $text.Length
            Send-Pulse
        }
        Send-Line "sent $($log.End)"
    } finally {
        Close-Log $log
    }
}

function Invoke-Logs {
    Open-Directory
    $chosen = Select-Current
    Send-Block $chosen
    if (-not (Test-Entry "$($chosen.Path)\log") -and -not (Find-Part $chosen.Path).File) { Exit-Call failed "the log $($chosen.Path)\log has been deleted" }

    $FollowState.Offset = [long]$Request['offset']
    if ($Request['tail']) {
        $log = Open-Log $chosen.Path
        try { $FollowState.Offset = Find-Tail $log $Request['tail'] $log.Start } finally { Close-Log $log }
        # If the lines reach back to what is gone, the client is told how much it lacks.
        if ($FollowState.Offset -eq $log.Start) { $FollowState.Offset = 0 }
        # A client that reconnects has to know the offset, even if no byte follows.
        Send-Line "bytes $($FollowState.Offset) "
    }
    Send-Log $chosen.Path
    if (-not $Request['follow']) { return }
    $chosen = Watch-Run $chosen { Send-Log $chosen.Path }
    Send-Log $chosen.Path
    Send-Result $chosen
}
