# --reboots: asking for the reboot.

# Wait-Launcher gives the launcher time to answer, and its session time to end, and says whether
# the run is to go on. A client that waits for --ready comes back by itself.
function Wait-Launcher([string]$Path) {
    if ($Request['method'] -eq 'boot') { return Wait-Pause $Path 100 }
    $deadline = Get-Deadline 3000
    if ($Request['ready'] -and -not $Request['in_place'] -and -not $Request['hash']) { $deadline = 0 }
    while ((Get-Clock) -lt $deadline -and (Test-Alive $Request['launcher'].Split([char]32) 0)) {
        if (-not (Wait-Pause $Path 50)) { return $false }
    }
    return Wait-Pause $Path 500
}

# Request-Reboot returns when the shutdown has begun, or the run is to end.
function Request-Reboot([string]$Path, [string]$Code) {
    if ($SupervisorState.Stage -gt [int]$Request['reboots']) {
        return Write-Failure $Path limit "stage $($SupervisorState.Stage) asked for a reboot, and --reboots allows $($Request['reboots'])"
    }
    try {
        # The stage counts as done only once all that it wrote is on disk.
        Save-Disk $Path
        Add-Event $Path "reboot $Code"
    } catch { return Write-Failure $Path refused "the request for a reboot cannot be saved: $(Get-Cause $_)" }
    $RetryState.Next = 'reboot'
    if (-not (Wait-Launcher $Path)) { return }
    if ($Request['force_reboot'] -or (Wait-Clearance $Path)) { Invoke-Shutdown $Path }
}

# Updates can hold a shutdown for an hour, of which this session sees nothing. Only asking again tells
# whether one is going on: shutdown.exe then exits with 1115.
function Invoke-Shutdown([string]$Path) {
    for ($accepted = 0; $accepted -lt 2; ) {
        # The reason is "Application: Maintenance (Planned)".
        $why = Invoke-Tool shutdown.exe "/r /t 0 /f /d p:4:1 /c `"castoff job $($Request['name'])`"" (Get-Deadline 6000)
        $begun = $why -match ' with 1115:'
        # With 1190 someone has scheduled a shutdown, which is not ours to cancel, and may come in time.
        if (-not $why -or $begun -or $why -match ' with 1190:' -or (Test-Shutdown)) {
            if (-not (Wait-Pause $Path 30000)) { return }
        }
        if ($why -and -not $begun) { return Write-Failure $Path refused "the host refused to reboot: $why" }
        if ($begun) { $accepted = 0 } else { $accepted++ }
    }
    Write-Failure $Path late 'the host has accepted two requests in 10 minutes, and has not begun to reboot'
}
