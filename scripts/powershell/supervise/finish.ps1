# Recording how a run has ended.

# With --once a success counts only when it is on disk, after all that the payload wrote.
# Save-Success throws unless the success is on disk, or the run has been stopped.
function Save-Success([hashtable]$Run, [long]$Time) {
    $path = $Run.Path
    if (-not $Run.Record['flushing']) { Add-Record $path 'flushing' }
    if (-not $Run.Record['flushed']) {
        if (Test-Elevated) { Save-Disk $path }
        # Without the salt, the marker could not be found again.
        foreach ($file in "$([IO.Path]::GetDirectoryName($path))\salt", "$path\log") { if (Test-Entry $file) { Save-File $file } }
        Add-Record $path "flushed $Time $(Get-Clock)"
    }
    if ((Read-Record $path).Record['stop']) { return }
    Write-Marker $Run
    Save-File "$path\record"
    Save-File (Get-Marker $Run)
}

# Write-Ending writes all that ends a run, or throws, and can then be called again.
function Write-Ending([string]$Path, [string]$Code, [long]$Time) {
    if ($SupervisorState.Overdue -and -not (Read-Record $Path).Record['stop']) { Add-Record $Path $SupervisorState.Overdue }
    $run = Read-Record $Path
    if (-not $run.Record['stop']) {
        $obstacle = Read-Text "$Path\starting"
        if ($Code -eq '0' -and $obstacle -eq 'shell') {
            $Code = '-'
            Write-Log $Path 'PowerShell exited with 0 before it started the payload'
        } elseif ($Code -ne '-' -and $obstacle -eq 'profile') {
            $Code = '-'
            Write-Log $Path ('the PowerShell profile (profile.ps1 or Microsoft.PowerShell_profile.ps1, beside $PROFILE or in $PSHOME) ' +
                'ended the shell; change that, or leave out --login')
        }
    }
    if ($Request['reboots']) { Save-Ending $Path "$Code $Time $(Get-Clock)" }
    if ($Code -eq '0' -and $run.Record['request'] -and -not $run.Record['stop']) {
        if ($Request['once']) { Save-Success $run $Time }
        else { try { Write-Marker $run } catch { [IO.File]::Delete((Get-Marker $run)) } }
    }
    if ($Request['reboots']) { Remove-Vault $Path }
    Add-Record $Path "exit $Code $Time $(Get-Clock)"
}

function Write-Exit([string]$Path, [string]$Code) {
    $time = Get-Time
    # The code is then Windows' doing. Even 0 may be only the payload's answer to being ended.
    if (Test-Shutdown) { return Add-Record $Path 'shutdown' }
    try { Remove-Task $Path; Remove-OldRun $Path } catch {
        # Tidying must not cost the result.
    }
    # On a full disk the result waits for room.
    for ($attempt = 0; (Test-Entry "$Path\record"); $attempt++) {
        try { return Write-Ending $Path $Code $time } catch {
            if (-not $attempt) { Write-Log $Path "the run has ended, but that cannot be saved; trying again: $(Get-Cause $_)" }
            Wait-Moment 1000
        }
    }
}
