# castoff rm: the verb remove.

# Remove-OldHook is Remove-Stray, but a vault that a run's daemons hold is left to its supervisor.
function Remove-OldHook([hashtable]$Run) {
    $why = Remove-Stray $Run
    if ($why -and @(Get-RunPid $Run).Length) { Send-Line "warn $why" } else { return $why }
}

# Remove-InUse removes a run whose processes go on. Windows deletes no program that runs, no working folder, and few
# open files. Those stay for the supervisor, which outlives the processes.
function Remove-InUse([hashtable]$Run) {
    $path = $Run.Path
    # They may have inherited the log. Even when deleted, it could keep its folder until they close it.
    $aside = "$($DirectoryState.Store)\log-$($Run.Id)"
    try { [IO.File]::Move("$path\log", $aside); [IO.File]::Delete($aside) } catch {
        # It stays like any other.
    }
    Remove-Task $path
    foreach ($name in 'tree', 'heartbeat', 'record') { [IO.File]::Delete("$path\$name") }
    foreach ($folder in Remove-Unlisted $path) { Send-Line "warn the processes of run $($Run.Id) use files in $folder, which stay until they have ended" }
}

# Write-Last notes a run that is removed, so that --once still knows which came last. It writes in place, as for a marker.
function Write-Last([hashtable]$Run) {
    $job = [IO.Path]::GetDirectoryName($Run.Path)
    $name = [IO.Path]::GetFileName($Run.Path)
    if ((Test-Cancelled $Run) -or (Get-Word $Run supervisor) -eq 'void' -or $name -notmatch '^\d' -or $name -le (Read-Last $job)) { return }
    Write-Stream (Open-Writer "$job\last" OpenOrCreate 'ReadWrite,Delete') "$name`n"
}

function Remove-Ended([hashtable]$Run) {
    try { Write-Last $Run } catch {
        # A full disk may have room only afterwards.
    }
    if (@(Get-RunPid $Run).Length) { Remove-InUse $Run } else { Remove-Run $Run.Path }
    Write-Last $Run
}

# Remove-JobFolder is for a job whose runs have been removed. A folder of theirs is left only if it is in use.
function Remove-JobFolder([string]$Job) {
    $folder = Open-Folder $Job
    foreach ($entry in $folder.GetFileSystemInfos()) { Remove-Entry $entry -IfFree:($entry.Name -match '^\d{8}-') }
    Remove-Entry $folder -IfFree:([bool]@(Get-Folder $Job).Length)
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
            if ($left.Length -and -not (Test-Product $run)) {
                Exit-Call refused "run $($run.Id) has ended, but processes that it started still run: $($left -join ', ')" 'add --stop, or stop them first: castoff stop'
            }
        }
        foreach ($run in $runs) { if ($why = Remove-OldHook $run) { Exit-Call refused $why 'repeat the command as an elevated administrator' } }
        foreach ($run in $runs) {
            Remove-Ended $run
            # --once must not skip for a run whose outputs and results have gone.
            if (Test-Remembered $run) { [IO.File]::Delete((Get-Marker $run)) }
        }
        if (-not $Request['run']) { Remove-JobFolder $job }
    } finally {
        $lock.Dispose()
    }
}
