# Picking the runs that a call names, and finding what there is to report of them.

# Find-Run returns those of a job's runs that the request names.
function Find-Run([string]$Job) {
    $id = [string]$Request['run']
    $all = @(Get-Run $Job)
    # A launch's tries share an id, and all but the last are void.
    $last = @{}
    foreach ($run in $all) { $last[$run.Id] = $run.Path }
    $runs = @(foreach ($run in $all) { if ($run.Id.StartsWith($id, [StringComparison]::Ordinal) -and $last[$run.Id] -eq $run.Path) { $run } })
    foreach ($run in $runs) {
        if ($id -and $run.Id -cne $runs[0].Id) { Exit-Call refused "more than one run begins with ${id}: $($runs[0].Id) and $($run.Id)" 'give --run more of the id' }
    }
    return $runs
}

# Select-Run returns the named job's runs, of which there must be one.
function Select-Run {
    $runs = @(foreach ($job in Get-Job $Request['name']) { Find-Run $job })
    if (-not $runs.Length) { Exit-NoJob }
    return $runs
}

# Get-Retained returns what pruning has left of those of a job's runs that the request names.
function Get-Retained([string]$Job) {
    foreach ($folder in Get-Folder $Job) {
        if ($folder -match "\\retained-$($Request['run'])[0-9a-f]*$" -and ($run = Read-Record $folder).Lines.Length) { $run }
    }
}

# Get-Latest returns the last run that was not cancelled, unless all were.
function Get-Latest([hashtable[]]$Runs) {
    for ($i = $Runs.Length - 1; $i -ge 0; $i--) { if (-not (Test-Cancelled $Runs[$i])) { return $Runs[$i] } }
    return $Runs[-1]
}

# Read-About returns a run's command, who started it, and its details. Any may be empty.
function Read-About([string]$Path) { return "$(Read-Text "$Path\about")`n`n".Split([char]10) }

# Select-Current returns the run that is running, or else the latest.
function Select-Current {
    $runs = @(Select-Run)
    $chosen = Get-Latest $runs
    foreach ($run in $runs) { if ($run.Live -and -not (Test-Waiting $run)) { $chosen = $run } }
    return $chosen
}

function Exit-NoJob {
    if ($Request['run']) {
        Exit-Call no-job "there is no run $($Request['run']) of a job $($Request['name']) in $($DirectoryState.Root)" 'to list the runs that are kept: castoff status --all'
    }
    Exit-Call no-job "there is no job $($Request['name']) in $($DirectoryState.Root)" 'a job that was launched with --dir needs the same again; to list the jobs: castoff status'
}

# Get-Beat returns the heartbeat's clock. A torn read is tried again.
function Get-Beat([string]$Path) {
    for ($attempt = 0; $attempt -lt 3; $attempt++) {
        if ((Read-Text "$Path\heartbeat") -match '^(\d{1,18}) \1 \.') { return $Matches[1] }
    }
    return ''
}

# Read-Output returns the start of what a payload wrote to $env:CASTOFF_OUTPUT, to one byte past the limit.
function Read-Output([string]$Path) {
    $file = [IO.BinaryReader]::new((Open-Reader "$Path\output"))
    try { return [IO.MemoryStream]::new($file.ReadBytes(65537)) } finally { $file.Dispose() }
}

function Send-Result([hashtable]$Run, [switch]$Unready) {
    $tail = @()
    if ($Unready -or ((Test-Over $Run) -and -not (Test-Succeeded $Run))) { $tail = @(Get-Tail $Run.Path) }
    Send-Block $Run $tail
}
