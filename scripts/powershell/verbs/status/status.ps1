# castoff status: the verb inspect.

# Send-Run reports those of one job's runs that are live, or its latest, or all.
function Send-Run([hashtable[]]$Runs, [hashtable]$Known) {
    foreach ($run in $Runs) {
        if (-not ($Request['all'] -or $run.Live -or $run.Path -eq $Runs[-1].Path)) { continue }
        $kind = 'live'
        if (Test-Succeeded $run) { $kind = 'good' } elseif (Test-Over $run) { $kind = 'bad' }
        $tail = @()
        if (([string]$Request['tail_of']).Contains($kind)) { $tail = @(Get-Tail $run.Path $Request['tail']) }
        Send-Block $run $tail $Known
        if ($Request['ages'] -and $run.Live) { Send-Growth $run }
    }
}

# NTFS brings the times in a folder's listing up to date when a handle to the file is closed.
function Send-Growth([hashtable]$Run) {
    (Open-Reader "$($Run.Path)\log").Dispose()
    $log = [IO.FileInfo]::new("$($Run.Path)\log")
    if ($log.Exists) { Send-Line "grew $(Get-WriteTime $log) $($Run.Id)" }
}

function Invoke-Inspect {
    Open-Directory
    $known = @{}
    if ($Request['name']) { Send-Run @(Select-Run) $known } else { foreach ($job in Get-Job '') { Send-Run @(Find-Run $job) $known } }
    if ($Request['ages']) { Send-Line "now $(Get-Time)" }
}
