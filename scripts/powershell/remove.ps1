# The verb remove.

function Invoke-Remove {
    Open-Directory
    $job = Get-Job $Request['name']
    if (-not $job) { Exit-Call no-job "there is no job $($Request['name']) in $($State.Root)" }
    $lock = Enter-Lock
    try {
        if ($Request['run']) { $runs = @(Select-Run) } else { $runs = @(Get-Run $job) }
        foreach ($run in $runs) {
            if ($run.Live) { Exit-Call refused "run $($run.Id) is live" 'stop it first, with castoff stop' }
            $left = @(Get-RunPid $run)
            if ($left.Length) {
                Exit-Call refused "run $($run.Id) has ended, but processes that it started still run: $($left -join ', ')" 'stop them first, with castoff stop'
            }
        }
        foreach ($run in $runs) { Remove-Run $run.Path }
        if (-not $Request['run']) { Remove-Entry ([IO.DirectoryInfo]::new($job)) }
    } finally {
        $lock.Dispose()
    }
}
