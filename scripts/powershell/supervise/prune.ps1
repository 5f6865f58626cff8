# Pruning a job's old runs.

# Remove-OldRun keeps a job's last 10 finished runs, counting this one. However many
# cancelled runs follow it, the last that started stays too.
function Remove-OldRun([string]$Path) {
    $job = [IO.Path]::GetDirectoryName($Path)
    if (@(Get-Folder $job).Length -le 10) { return }
    $finished = @(foreach ($run in Get-Run $job) { if (-not $run.Live -and $run.Path -ne $Path -and -not (Test-Held $run)) { $run } })
    $followed = [bool](Get-Word (Read-Record $Path) payload 2)
    for ($i = $finished.Length - 1; $i -ge 0; $i--) {
        $run = $finished[$i]
        if ($i -lt $finished.Length - 9 -and ($followed -or (Test-Cancelled $run))) {
            try { if (-not @(Get-RunPid $run).Length) { Remove-Pruned $run } } catch {
                # Something has one of its files open. The next run tries again.
            }
        }
        if (Get-Word $run payload 2) { $followed = $true }
    }
    Remove-Forgotten $job
}

# Remove-Pruned removes a run, but keeps its outputs and results for a launch that --once skips.
# They move in one step, to a name that is not listed.
function Remove-Pruned([hashtable]$Run) {
    $path = $Run.Path
    $filled = (Test-Entry "$path\results") -and [IO.DirectoryInfo]::new("$path\results").GetFileSystemInfos().Length
    if (-not ($filled -or (Test-Entry "$path\output")) -or -not (Test-Remembered $Run)) { return Remove-Run $path }
    Remove-Belonging $path
    foreach ($entry in (Open-Folder $path).GetFileSystemInfos()) {
        if ($entry.Name -match '^(log(\.\d+-\d+)?|script|files)$') { Remove-Entry $entry }
    }
    [IO.Directory]::Move($path, "$([IO.Path]::GetDirectoryName($path))\retained-$($Run.Id)")
}

# Remove-Forgotten removes what was retained of a request that has since succeeded again.
function Remove-Forgotten([string]$JobFolder) {
    foreach ($folder in Get-Folder $JobFolder) {
        if ($folder -match '\\retained-[^\\]+$' -and -not (Test-Remembered (Read-Record $folder))) { Remove-Entry (Open-Folder $folder) }
    }
}
