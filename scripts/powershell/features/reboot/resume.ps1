# --reboots: the way back, after a boot.

# Read-Vault sets what the supervisor counts. It returns the last attempt's Code, the last Boot, and whether the run has Failed.
function Read-Vault {
    $past = @{ Code = '-'; Boot = ''; Failed = $false }
    foreach ($line in (Read-Record $RebootState.Vault).Lines) {
        $kind, $first, $second, $rest = $line.Split([char]32)
        switch ($kind) {
            created { $past.Boot = $second }
            resumed { $past.Boot = $first }
            failure { $past.Failed = $true }
            attempt { $SupervisorState.Stage = [int]$first; $SupervisorState.Attempt = [int]$second; $RetryState.Next = ''; $past.Code = '-' }
            retry { $RetryState.Retried++; $RetryState.Next = $kind; $past.Code = $first }
            reboot { $RetryState.Next = $kind; $past.Code = $first }
            spent { $SupervisorState.Origin = (Get-Clock) - [long]$first - 100 * [Math]::Max([long]0, (Get-Time) - [long]$second) }
        }
    }
    return $past
}

# Test-Planted says that a write to the job directory could be led somewhere else.
function Test-Planted([string]$Path) {
    if (Find-Link $Path) { return $true }
    foreach ($folder in $Path, [IO.Path]::GetDirectoryName($Path)) {
        if (-not [IO.Directory]::Exists($folder)) { continue }
        foreach ($entry in [IO.DirectoryInfo]::new($folder).GetFileSystemInfos()) { if (Test-Link $entry.FullName) { return $true } }
    }
    # The digest is part of the marker's path.
    return (Get-Word $SupervisorState.Run request) -cnotmatch '^[0-9a-f]*$'
}

function Test-Network {
    try { return [Net.NetworkInformation.NetworkInterface]::GetIsNetworkAvailable() } catch { return $false }
}

# Windows makes this volatile key when it has applied its updates, and is about to show the logon screen.
function Test-Booted {
    $registry = [Microsoft.Win32.RegistryKey]::OpenBaseKey('LocalMachine', 'Registry64')
    return $null -ne $registry.OpenSubKey("SOFTWARE\Microsoft\Windows NT\CurrentVersion\Winlogon\AutoLogonChecked")
}

# Wait-Host gives updates an hour, in which they may restart the host again. It then gives the network and
# the working folder five minutes. A host may have no network at all.
function Wait-Host([string]$Path) {
    $deadline = Get-Deadline 360000
    while (-not (Test-Booted) -and (Get-Clock) -lt $deadline -and (Wait-Pause $Path 100)) { }
    $deadline = Get-Deadline 30000
    while (-not ((Test-Network) -and [IO.Directory]::Exists($Request['cwd'])) -and (Get-Clock) -lt $deadline -and (Wait-Pause $Path 100)) { }
    if ($link = Find-Link $Request['cwd']) { throw "the working directory has been replaced by a link: $link" }
}

# Request-Resumption says whether this process has become the run's supervisor. The two lines go in as one.
function Request-Resumption([string]$Path) {
    $run = $SupervisorState.Run
    if (-not (Test-Wanted $run) -or $run.Record['ending'] -or $run.Record['exit'] -or -not (Get-Word $run payload 2) -or -not (Test-Due)) { return $false }
    Write-Heartbeat
    $self = Get-Identity $PID
    Add-Event $Path "resumed $(Get-Boot) $self .`nsupervisor $self task"
    $SupervisorState.Run = Read-Record $Path
    return ($SupervisorState.Run.Record['supervisor'] -join ' ') -eq "supervisor $self task"
}

# Resume-Run is what the hook runs. $Vault comes from boot.ps1.
function Resume-Run([string]$Path) {
    $RebootState.Vault = $Vault
    $past = Read-Vault
    # Assert-Hook runs the task too. Its trigger repeats, and fires when the scheduler's service starts again.
    if ($past.Boot -eq (Get-Boot)) { return Add-Record $Vault 'tried' }
    $deadline = Get-Deadline 30000
    while (-not [IO.Directory]::Exists($Path.Substring(0, 3)) -and (Get-Clock) -lt $deadline) { [Threading.Thread]::Sleep(1000) }
    $SupervisorState.Run = Read-Record $Path
    if (Test-Planted $Path) { return Remove-Hook $Vault }
    $resumed = $false
    try { $resumed = -not $past.Failed -and (Request-Resumption $Path) } catch { Write-Log $Path "the run cannot be resumed: $(Get-Cause $_)" }
    if (-not $resumed) {
        try { if (-not $SupervisorState.Run.Record['exit']) { Add-Record $Path 'hook void' } } catch {
            # The run has been deleted.
        }
        return Remove-Vault $Path
    }
    Lock-Hive $Path
    $code = $past.Code
    try {
        Initialize-Tree $Path
        if (-not $RetryState.Next) { [void](Use-Retry $Path $code) }
        Wait-Host $Path
    } catch {
        Write-Failure $Path start (Get-Cause $_)
        return Complete-Run $Path (Get-Verdict $Path $code)
    }
    Complete-Run $Path (Invoke-Attempt $Path $code)
}
