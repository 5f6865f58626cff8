# --reboots: work in progress, which a reboot waits for.

# Find-Blocker returns "job NAME" for another job that is running, or else "queue NAME" for one that is queued, or nothing.
function Find-Blocker([string]$Path) {
    $found = ''
    # An elevated supervisor must not write where an unelevated process may have put a link.
    $DirectoryState.ReadOnly = $true
    try {
        foreach ($job in Get-Folder ([IO.Path]::GetDirectoryName([IO.Path]::GetDirectoryName($Path)))) {
            foreach ($run in Get-Run $job) {
                if ($run.Path -eq $Path -or -not $run.Live -or $run.Record['service']) { continue }
                # A run that has asked for a reboot too is resumed after this one's, so neither waits for the other.
                if ($run.Pause -eq 'reboot' -and (Get-Word $run created 2) -eq (Get-Boot)) { continue }
                $name = $run.Job -replace '[^A-Za-z0-9._-]', '-'
                if (-not $run.Record['queued'] -or $run.Record['payload']) { return "job $name" }
                $found = "queue $name"
            }
            Send-Pulse
        }
    } finally {
        $DirectoryState.ReadOnly = $false
    }
    return $found
}

# Wait-Clearance says whether the host is to be rebooted now.
function Wait-Clearance([string]$Path) {
    $deadline = Get-Deadline 180000
    $announced = ''
    $idleLooks = 0
    while ($blocker = Find-Blocker $Path) {
        # A queued run whose turn has come starts within a few seconds. Any other is behind a service.
        if ($blocker -match '^queue ') { $idleLooks++ } else { $idleLooks = 0 }
        if ($idleLooks -gt 3) { break }
        if ($blocker -cne $announced) { Add-Record $Path "blocked $blocker" }
        $announced = $blocker
        if ((Get-Clock) -ge $deadline -and -not $idleLooks) {
            Write-Failure $Path blocked "the host was not rebooted, after 30 minutes of waiting for: $blocker"
            return $false
        }
        if (-not (Wait-Pause $Path 200)) { return $false }
    }
    if ($announced) { Add-Record $Path 'blocked' }
    return Wait-Pause $Path 0
}
