# Making a run's folder, and writing its script and files.

function New-Run([string]$Path, [string]$Digest, [hashtable[]]$Ahead, [bool]$Queued) {
    $privilege = 'user'
    if ($Request['system']) { $privilege = 'system' }
    $lines = "created $(Get-Time) $(Get-Boot) .`nrequest $Digest $(10 * [long]$Request['heartbeat']) $privilege .`n"
    if ($Request['group']) { $lines += "group $($Request['group']) $($Request['slots']) .`n" }
    if ($Queued) { $lines += "queued .`n" }
    $names = ''
    foreach ($run in $Ahead) { $names += "$($run.Job)/$([IO.Path]::GetFileName($run.Path))`n" }
    [void][IO.Directory]::CreateDirectory($Path)
    try {
        [IO.File]::WriteAllText("$Path\ahead", $names)
        $by = $Request['started_by']
        if (-not $by) { $by = "$env:USERNAME@$env:COMPUTERNAME" }
        [IO.File]::WriteAllText("$Path\about", "$($Request['command'])`n$by`n$($Request['parts']) $($Request['details'])`n")
        [IO.File]::WriteAllText("$Path\log", '')
        [IO.File]::WriteAllText("$Path\record", '')
        Add-Record $Path "${lines}launcher $(Get-Identity $PID)"
    } catch {
        Remove-Run $Path
        throw
    }
}

# Each entry of the list "files" is "SIZE PATH"; a folder's size is -1.
function Write-Payload([string]$Path) {
    foreach ($folder in 'script', 'files', 'results') { [void][IO.Directory]::CreateDirectory("$Path\$folder") }
    foreach ($entry in Get-List files) {
        $at = $entry.IndexOf([char]32)
        $size = [int]$entry.Substring(0, $at)
        $file = "$Path\$($entry.Substring($at + 1))"
        if ($size -lt 0) { [void][IO.Directory]::CreateDirectory($file); continue }
        [IO.File]::WriteAllBytes($file, $RequestState.Files.ReadBytes($size))
        if ([IO.FileInfo]::new($file).Length -ne $size) { throw "$file was truncated" }
        Send-Pulse
    }
    if ($Request['script'] -and -not $Request['reboots'] -and ($copy = Get-ScriptPath $Path) -ne ($file = "$Path\script\$($Request['script'])")) {
        [void][IO.Directory]::CreateDirectory((Get-CopyFolder $Path))
        [IO.File]::Copy($file, $copy, $true)
    }
}

# Remove-EmptyJob removes the folder of a job whose only run never started.
function Remove-EmptyJob([string]$JobFolder) {
    $lock = Enter-Lock
    try {
        $folder = Open-Folder $JobFolder
        foreach ($entry in $folder.GetFileSystemInfos()) { if ($entry.Name -ne 'salt') { return } }
        Remove-Entry $folder
    } finally {
        $lock.Dispose()
    }
}
