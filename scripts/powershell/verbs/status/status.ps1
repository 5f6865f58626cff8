# castoff status: the verb inspect.

# Send-Run reports those of one job's runs that are live or have daemons, and its latest; or all.
function Send-Run([hashtable[]]$Runs, [hashtable]$Known) {
    $latest = Get-Latest $Runs
    foreach ($run in $Runs) {
        if ($Request['ages'] -and -not $run.Live) {
            try { $run.Daemons = @(Get-RunPid $run).Length } catch { Send-Line "warn daemons are not counted: $(Get-Cause $_)" }
        }
        if (-not ($Request['all'] -or $run.Live -or $run.Daemons -or $run.Path -eq $latest.Path)) { continue }
        $kind = 'live'
        if (Test-Succeeded $run) { $kind = 'good' } elseif (Test-Over $run) { $kind = 'bad' }
        $tail = @()
        if (([string]$Request['tail_of']).Contains($kind)) { $tail = @(Get-Tail $run.Path $Request['tail']) }
        Send-Block $run $tail $Known
        if ($Request['ages'] -and $run.Live) { Send-Growth $run }
    }
}

function Invoke-Inspect {
    Open-Directory
    $known = @{}
    $found = $false
    foreach ($job in Get-Job $Request['name']) {
        $runs = @(Find-Run $job)
        if ($Request['all']) { $runs = @(Get-Retained $job) + $runs }
        if ($runs.Length) { $found = $true; Send-Run $runs $known }
        if ($found -and $Request['name'] -and -not $Request['run'] -and ($last = Read-Last $job)) { Send-Line "last $last" }
    }
    if ($Request['name'] -and -not $found) { Exit-NoJob }
    if ($Request['ages']) { Send-Line "now $(Get-Time)" }
}
