# run --dry-run: the verb preview. It has a launch's checks and its decision, with nothing written and nothing stopped.

# Assert-Writable asks for the right to add a folder to Path, or to the nearest above it that exists.
function Assert-Writable([string]$Path) {
    while (-not (Test-Entry $Path) -and [IO.Path]::GetDirectoryName($Path)) { $Path = [IO.Path]::GetDirectoryName($Path) }
    if (-not [IO.Directory]::Exists($Path)) { throw "$Path is not a folder" }
    $api = Get-Win32
    # FILE_ADD_SUBDIRECTORY, and FILE_FLAG_BACKUP_SEMANTICS, without which no folder opens.
    $folder = $api::CreateFileW($Path, 4, 7, $null, 3, 0x02000000, [IntPtr]::Zero)
    if ($folder -eq [IntPtr]-1) { throw (Get-Win32Error) }
    [void]$api::CloseHandle($folder)
}

function Invoke-Preview {
    $DirectoryState.ReadOnly = $true
    $plan = Initialize-Launch
    try {
        Assert-Writable "$($DirectoryState.Store)\jobs"
        $claim = Get-Claim $plan.Obstacle
        if ($claim.Outcome -eq 'new') { Assert-Writable $claim.Path }
    } catch { Exit-Unwritable $_ }
    if ($claim.Outcome -eq 'kept') { Send-Line "would keep $($claim.Id)" }
    elseif ($claim.Outcome -eq 'skipped') { Send-Line "would skip $($claim.Id)" }
    elseif ($claim.Replaces.Length) { Send-Line "would replace $($claim.Replaces[-1].Id)" }
    elseif ($claim.Queued) { Send-Line 'would queue' }
    else { Send-Line 'would start' }
}
