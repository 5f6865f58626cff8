# Deleting runs.

# Get-CopyFolder is where a run keeps a copy of its script, under a path without the job's name.
function Get-CopyFolder([string]$Path) { return $Path -replace '\\jobs\\[^\\]+(?=\\[^\\]+$)' }

# Test-Held says that a run is void, and that its launcher has yet to notice and remove it.
# Until then no other run may take its path.
function Test-Held([hashtable]$Run) { return (Get-Word $Run supervisor) -eq 'void' -and (Test-Alive $Run.Record['launcher']) }

# Remove-Belonging removes what a run has outside its folder: a task, and a copy of its script.
function Remove-Belonging([string]$Path) {
    Remove-Task $Path
    $copy = Get-CopyFolder $Path
    if (Test-Entry $copy) { Remove-Entry (Open-Folder $copy) }
}

# The record goes last, so that a run which cannot be deleted is still listed.
function Remove-Run([string]$Path) {
    Remove-Belonging $Path
    $folder = Open-Folder $Path
    foreach ($entry in $folder.GetFileSystemInfos()) { if ($entry.Name -ne 'record') { Remove-Entry $entry } }
    Remove-Entry $folder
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
