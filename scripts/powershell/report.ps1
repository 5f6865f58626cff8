# Picking runs, and reporting them as blocks.

# Select-Run returns the runs that the request names. A named job must have one.
function Select-Run {
    $name = $Request['name']
    $id = $Request['run']
    $runs = @(foreach ($job in Get-Job $name) {
            foreach ($run in Get-Run $job) { if (-not $id -or $run.Id -ceq $id) { $run } }
        })
    if (-not $runs.Length) {
        if ($id) { Exit-Call no-job "there is no run $id of a job $name in $($State.Root)" }
        if ($name) { Exit-Call no-job "there is no job $name in $($State.Root)" }
    }
    return $runs
}

# Get-Beat returns the heartbeat's clock. A torn read is tried again.
function Get-Beat([string]$Path) {
    for ($attempt = 0; $attempt -lt 3; $attempt++) {
        if ((Read-Text "$Path\heartbeat") -match '^(\d{1,18}) \1 \.') { return $Matches[1] }
    }
    return ''
}

# Get-Place returns how many live runs are ahead of one that waits, and how many of those wait too.
function Get-Place([hashtable]$Run) {
    if (-not (Test-Waiting $Run)) { return '' }
    $live = 0
    $waiting = 0
    foreach ($other in Get-Ahead $Run.Path) {
        $live++
        if (Test-Waiting $other) { $waiting++ }
    }
    return "$live $waiting"
}

function Send-Block([hashtable]$Run, [string[]]$Tail) {
    $lines = @("run $($Run.Job) $($Run.Id)", "path $($Run.Path)")
    foreach ($line in $Run.Lines) { $lines += "record $line" }
    if ($Run.Supervisor) { $lines += 'fact supervisor' }
    if ($Run.Payload) { $lines += 'fact payload' }
    if ($Run.Launcher) { $lines += 'fact launcher' }
    if (-not $Run.Record['exit']) {
        if (-not $Run.Live) {
            $boot = Get-Word $Run created 2
            if (-not [IO.File]::Exists("$($Run.Path)\record")) { $lines += 'fact deleted' }
            elseif ($boot -and $boot -ne (Get-Boot)) { $lines += 'fact rebooted' }
        }
        if ($beat = Get-Beat $Run.Path) { $lines += "fact beat $beat $([Math]::Max([long]0, (Get-Clock) - $beat))" }
        if ($place = Get-Place $Run) { $lines += "fact ahead $place", "fact now $(Get-Time)" }
    }
    foreach ($line in $Tail) { $lines += "tail $line" }
    foreach ($line in $lines) { Send-Line $line }
    Send-Line 'end'
}

# Update-Run reads a run again. If its folder has gone, what was known is kept.
function Update-Run([hashtable]$Run) {
    $now = Read-Run $Run.Path
    if (-not $now.Lines.Length) { $now.Lines = $Run.Lines; $now.Record = $Run.Record }
    return $now
}

# Test-Over says whether there is nothing more to wait for.
function Test-Over([hashtable]$Run) { return -not ($Run.Supervisor -or $Run.Launcher) }
