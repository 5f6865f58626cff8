# --ready: looking at a file, the log or a line of PowerShell.

function Get-FileState {
    $path = Get-Path $Request['ready_value'] $Request['cwd']
    if (-not (Test-Entry $path)) { return '' }
    $file = [IO.FileInfo]::new($path)
    if ($file.Exists) { return "$($file.LastWriteTimeUtc.ToFileTimeUtc()) $($file.Length)" }
    if ([IO.Directory]::Exists($path)) { return "$([IO.Directory]::GetLastWriteTimeUtc($path).ToFileTimeUtc()) folder" }
    return ''
}

function Test-File([hashtable]$Run) {
    $now = Get-FileState
    if (-not $now) { return $false }
    if ($null -ne $ReadyState.FileBefore) { return $now -ne $ReadyState.FileBefore }
    # The run was kept or queued. A payload's START is a file time.
    return [long]$now.Split([char]32)[0] -ge [long](Get-Word $Run payload 2)
}

# Test-Log goes on from where it left off. It reads the end of what it has seen again, since
# the text may lie across two reads, and since a log that has changed there is a new one.
function Test-Log([hashtable]$Run) {
    $wanted = $Latin1.GetString($Utf8.GetBytes($Request['ready_value']))
    $log = Open-Log $Run.Path
    try {
        if (Test-Deleted $log) { throw 'the log has been deleted' }
        # Only the current attempt counts.
        $floor = [Math]::Max([long]$log.Start, [long]$Run.Offset)
        do {
            if ($ReadyState.Searched - $ReadyState.Seen.Length -lt $floor) { $ReadyState.Searched = $floor; $ReadyState.Seen = '' }
            $from = $ReadyState.Searched - $ReadyState.Seen.Length
            $text = Read-Log $log $from 1MB
            if ($text.Contains($wanted)) { return $true }
            $same = $text.StartsWith($ReadyState.Seen, 'Ordinal')
            $ReadyState.Searched = 0
            $ReadyState.Seen = ''
            if ($same) {
                $ReadyState.Searched = $from + $text.Length
                $ReadyState.Seen = $text.Substring([Math]::Max(0, $text.Length - $wanted.Length - 4096))
            }
        } while (-not $same -or ($text.Length -eq 1MB -and $ReadyState.Searched -lt $log.End))
        # With --log-limit the text may have come and gone, and the relay has then noted it.
        return (Read-Text "$($Run.Path)\ready") -ceq $Request['ready_value']
    } finally {
        Close-Log $log
    }
}

# Get-Complaint returns the last three lines that a --ready line has printed, in its console's code page. The wrapper keeps
# the line's output, so they are its errors. PowerShell 5.1 follows each with where it happened, in the host's language, and its category, in wrapped lines. Both are left out.
function Get-Complaint([string]$Path) {
    $text = [IO.StreamReader]::new((Open-Reader $Path), [Text.Encoding]::GetEncoding((Get-Win32)::GetOEMCP()))
    try { $all = $text.ReadToEnd() } finally { $text.Dispose() }
    $lines = @($all -replace '(?m)^.*\n(?=\+ )|^ +\+ CategoryInfo .*(\n +\S.*)*' -split '[\r\n]' -notmatch '^\s*($|\+ )')
    return @(for ($i = [Math]::Max(0, $lines.Length - 3); $i -lt $lines.Length; $i++) { $lines[$i].Trim() }) -join ' '
}

# Test-Line runs the line as a payload would be run, and leaves nothing of it behind.
# It returns nothing if the line was cut short.
function Test-Line([hashtable]$Run) {
    $api = Get-Win32
    $printed = "$($Run.Path)\probe-$PID-$(Get-Clock)"
    $outlet = Open-Transient $printed
    $tree = New-Tree (Get-Login)
    $starting = "$($Run.Path)\starting-$PID"
    try {
        Set-RunEnvironment $Run
        if ($Request['reboots']) { Set-Environment "CASTOFF_FILES=$(Get-Vault $Run.Path)\files" }
        Set-Starting $starting
        # sshd's console cannot be read, which PowerShell 5.1 does to draw a progress bar.
        $process = New-TreeProcess (New-WrappedCommand (Get-PowerShell) test $Request['ready_value']) $tree.Handle $outlet.SafeFileHandle.DangerousGetHandle() $OwnConsole
        Resume-Process $process
        while (-not (Wait-Exit $process 100)) {
            if ((Get-Clock) -gt $LaunchState.Deadline -or (Test-Failed (Update-Run $Run))) { return }
            Send-Pulse
        }
        $code = Get-ExitCode $process
        if (Read-Text $starting) { throw "PowerShell exited with $code before it ran the line" }
        if ($code) { $ReadyState.Probe = "$code $(Get-Complaint $printed)" }
        return $code -eq 0
    } finally {
        [void]$api::TerminateJobObject($tree.Handle, 1)
        [void]$api::CloseHandle($tree.Handle)
        $outlet.Dispose()
        try { [IO.File]::Delete($starting) } catch {
            # It goes with the run.
        }
    }
}
