# castoff rm: the verb remove. With --older-than it removes what ended long ago, but not what --once remembers.

# Get-End returns when a run ended. For one that was lost, that is its last sign of life.
function Get-End([hashtable]$Run) {
    if ((Get-Word $Run exit 2) -match '^\d{1,18}$') { return [long]$Matches[0] }
    $folder = [IO.DirectoryInfo]::new($Run.Path)
    $end = Get-WriteTime $folder
    foreach ($entry in $folder.GetFileSystemInfos()) { $end = [Math]::Max([long]$end, [long](Get-WriteTime $entry)) }
    return $end
}

# Remove-OldJob removes the runs that the request names, if they had all ended by Time and
# have left no process. The caller holds the lock.
function Remove-OldJob([string]$Job, [long]$Time) {
    $name = [IO.Path]::GetFileName($Job)
    $runs = @(Find-Run $Job)
    if (-not $runs.Length) { return }
    foreach ($run in $runs) { if ($run.Live -or (Get-End $run) -gt $Time) { return } }
    foreach ($run in $runs) {
        $left = @(Get-RunPid $run)
        if ($left.Length) { return Send-Line "warn kept ${name}: run $($run.Id) has ended, but left live processes (such as $($left[0]))" }
    }
    foreach ($run in $runs) {
        if ($why = Remove-Stray $run) { throw $why }
        # On a full disk a success got no marker, and only its record has shown it.
        if ((Test-Succeeded $run) -and -not (Test-Entry (Get-Marker $run))) {
            try { [IO.File]::WriteAllText((Get-Marker $run), "$($run.Id)`n") } catch {
                [IO.File]::Delete((Get-Marker $run))
                throw
            }
        }
        Remove-Pruned $run
    }
    Remove-Forgotten $Job
    if (-not $Request['run'] -and -not [IO.Directory]::GetFiles($Job, 'succeeded.*').Length) { Remove-Entry (Open-Folder $Job) }
    Send-Line "removed $name"
}

# Remove-Old goes on past a job that cannot be removed, and fails at the end.
function Remove-Old([string[]]$Jobs) {
    if ($Request['run']) { [void](Select-Run) }
    $time = (Get-Time) - [long]$Request['older_than']
    $problem = ''
    foreach ($job in $Jobs) {
        Send-Line 'busy 0'
        # The lock is for one job at a time, so that launches get their turn.
        $lock = Enter-Lock
        try { Remove-OldJob $job $time } catch { $problem = "cannot remove ${job}: $(Get-Cause $_)" } finally { $lock.Dispose() }
    }
    if ($problem) { Exit-Call failed $problem }
}

function Invoke-Remove {
    Open-Directory
    $job = Get-Job $Request['name']
    if ($Request['name'] -and -not $job) { Exit-NoJob }
    if ($Request['older_than']) { return Remove-Old $job }
    $lock = Enter-Lock
    try {
        if ($Request['run']) { $runs = @(Select-Source) } else { $runs = @(Get-Run $job) }
        foreach ($run in $runs) {
            if ($run.Live) { Exit-Call refused "run $($run.Id) is live" 'add --stop, or stop it first: castoff stop' }
            $left = @(Get-RunPid $run)
            if ($left.Length) {
                Exit-Call refused "run $($run.Id) has ended, but processes that it started still run: $($left -join ', ')" 'add --stop, or stop them first: castoff stop'
            }
        }
        foreach ($run in $runs) { if ($why = Remove-Stray $run) { Exit-Call refused $why 'repeat the command as an elevated administrator' } }
        foreach ($run in $runs) {
            Remove-Run $run.Path
            # --once must not skip for a run whose outputs and results have gone.
            if (Test-Remembered $run) { [IO.File]::Delete((Get-Marker $run)) }
        }
        if (-not $Request['run']) { Remove-Entry (Open-Folder $job) }
    } finally {
        $lock.Dispose()
    }
}
