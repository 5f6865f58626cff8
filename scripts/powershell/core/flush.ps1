# Getting what has been written onto the disk.

# Errors of a volume that holds nothing to flush: it has no such function, has gone,
# is read-only, has no medium or no file system, or is locked by BitLocker.
$NothingToFlush = 1, 50, 2, 3, 19, 21, 1005, 0x80310000

# Get-VolumeName also finds the volumes that have no drive letter.
function Get-VolumeName {
    $api = Get-Win32
    $name = [Text.StringBuilder]::new(64)
    $search = $api::FindFirstVolumeW($name, 64)
    if ($search -eq [IntPtr]-1) { throw "cannot list the volumes: $(Get-Win32Error)" }
    try {
        do { $name.ToString() } while ($api::FindNextVolumeW($search, $name, 64))
        if ($api::LastError -ne 18) { throw "cannot list the volumes: $(Get-Win32Error)" }
    } finally {
        [void]$api::FindVolumeClose($search)
    }
}

function Save-Volume([string]$Name, [string]$Path) {
    $api = Get-Win32
    # DRIVE_CDROM
    if ($api::GetDriveTypeW($Name) -eq 5) { return }
    # With its last backslash, the name is that of the root folder.
    $volume = $api::CreateFileW($Name.TrimEnd([char]92), 0x40000000, 3, $null, 3, 0, [IntPtr]::Zero)
    try {
        if ($volume -ne [IntPtr]-1 -and $api::FlushFileBuffers($volume) -or $NothingToFlush -contains $api::LastError) { return }
        $denied = $api::LastError -eq 5
        $why = "cannot flush the volume ${Name}: $(Get-Win32Error)"
        # Security software or a container may forbid it for good.
        if ($denied) { Write-Log $Path $why } else { throw $why }
    } finally {
        if ($volume -ne [IntPtr]-1) { [void]$api::CloseHandle($volume) }
    }
}

# Save-Disk needs an administrator. Path is the run's folder.
function Save-Disk([string]$Path) { foreach ($name in @(Get-VolumeName)) { Send-Pulse; Save-Volume $name $Path } }

function Save-File([string]$Path) {
    $file = Open-Writer $Path Open 'ReadWrite,Delete'
    try { $file.Flush($true) } finally { $file.Dispose() }
}
