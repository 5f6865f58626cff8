# --ready: conditions that are judged on the host. Only a request that has one brings this file.

function Test-Port {
    foreach ($listener in [Net.NetworkInformation.IPGlobalProperties]::GetIPGlobalProperties().GetActiveTcpListeners()) {
        if ($listener.Port -eq [int]$Request['ready-value']) { return $true }
    }
    return $false
}

function Get-FileState {
    $path = Get-Path $Request['ready-value'] $Request['cwd']
    $file = [IO.FileInfo]::new($path)
    if ($file.Exists) { return "$($file.LastWriteTimeUtc.ToFileTimeUtc()) $($file.Length)" }
    if ([IO.Directory]::Exists($path)) { return "$([IO.Directory]::GetLastWriteTimeUtc($path).ToFileTimeUtc()) folder" }
    return ''
}

# Initialize-Ready refuses a condition that cannot be judged.
function Initialize-Ready {
    $State.Searched = 0
    try {
        if ($Request['ready'] -eq 'port') { [void](Test-Port) }
        if ($Request['ready'] -eq 'file') { [void](Get-FileState) }
    } catch {
        Exit-Call refused "cannot look at $($Request['ready']) $($Request['ready-value']): $(Get-Cause $_)" 'use another kind of --ready'
    }
}

# Assert-Unready is called when a new run is about to start with nothing ahead of it.
function Assert-Unready([string]$Besides) {
    if ($Request['ready'] -eq 'file') { $State.FileBefore = Get-FileState }
    if ($Request['ready'] -eq 'port' -and (Test-Port)) {
        Exit-Call refused "port $($Request['ready-value']) already listens, so it cannot show that the job is ready$Besides" `
            'stop what holds the port (with castoff stop, if an earlier run left it), or choose another'
    }
}

function Test-File([hashtable]$Run) {
    $now = Get-FileState
    if (-not $now) { return $false }
    if ($State.ContainsKey('FileBefore')) { return $now -ne $State.FileBefore }
    # The run was kept or queued. A payload's START is a file time.
    return [long]$now.Split([char]32)[0] -ge [long](Get-Word $Run payload 2)
}

function Test-Log([hashtable]$Run) {
    $wanted = $Latin1.GetString($Utf8.GetBytes($Request['ready-value']))
    $buffer = [byte[]]::new(1MB)
    $log = Open-Log $Run.Path
    try {
        $end = $log.Length
        if ($end -lt $State.Searched) { $State.Searched = 0 }
        while ($State.Searched -lt $end) {
            # The text may lie across two reads.
            $log.Position = [Math]::Max([long]0, $State.Searched - $wanted.Length)
            $count = $log.Read($buffer, 0, $buffer.Length)
            if (-not $count) { break }
            $State.Searched = $log.Position
            if ($Latin1.GetString($buffer, 0, $count).Contains($wanted)) { return $true }
        }
        return $false
    } finally {
        $log.Dispose()
    }
}

# Test-Line runs the line as a payload would be run, and leaves nothing of it behind.
function Test-Line([hashtable]$Run) {
    $api = Get-Win32
    $tree = New-Tree (Get-Login)
    try {
        Set-RunEnvironment $Run
        # Test-Path and its kin succeed when their answer is no.
        $line = '$said = @(& {' + $Request['ready-value'] + "`n`n" + 'if (-not $?) { exit 1 } }); if ($said[-1] -is [bool] -and -not $said[-1]) { exit 1 }'
        $process = New-TreeProcess (New-WrappedCommand (Get-PowerShell) line $line) $tree.Handle 'NUL'
        [void]$api::ResumeThread($process.Thread)
        while ($api::WaitForSingleObject($process.Handle, 100)) {
            if ((Get-Clock) -gt $State.Deadline -or (Test-Failed (Update-Run $Run))) { return $false }
            Send-Pulse
        }
        return (Get-ExitCode $process) -eq 0
    } finally {
        [void]$api::TerminateJobObject($tree.Handle, 1)
        [void]$api::CloseHandle($tree.Handle)
    }
}

# A payload that exits with 0 may have left a daemon, which is still waited for.
function Test-Failed([hashtable]$Run) { return (Test-Over $Run) -and -not (Test-Succeeded $Run) }

function Wait-Ready([hashtable]$Run) {
    $place = Get-Place $Run
    while (Test-Waiting $Run) {
        Wait-Record $Run 400
        $Run = Update-Run $Run
        $before = $place
        $place = Get-Place $Run
        if ($place -ne $before) { Send-Block $Run }
    }
    $State.Deadline = Get-Deadline $Request['start-timeout']
    $answer = ''
    while (-not $answer) {
        if (Test-Failed $Run) { $answer = 'ended'; break }
        $ready = switch ($Request['ready']) {
            file { Test-File $Run }
            log { Test-Log $Run }
            port { Test-Port }
            cmd { Test-Line $Run }
        }
        if (-not $ready) { Wait-Moment 200 }
        $Run = Update-Run $Run
        if (Test-Failed $Run) { $answer = 'ended' }
        elseif ($ready) { $answer = 'yes' }
        elseif ((Get-Clock) -gt $State.Deadline) { $answer = 'timeout' }
    }
    Send-Result $Run -Unready:($answer -ne 'yes')
    Send-Line "ready $answer"
}
