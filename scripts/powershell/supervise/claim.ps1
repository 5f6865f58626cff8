# Taking a run over from its launcher.

$ClaimState = @{ Hive = $null }

# Request-Claim says whether this process has become the run's supervisor.
function Request-Claim([string]$Path) {
    $record = $SupervisorState.Run.Record
    # A retry may have made a new run in the same folder, whose files are not there yet.
    if ($record['supervisor'] -or ($record['launcher'] -join ' ') -ne "launcher $($Request['launcher'])") { return $false }
    $PulseState.Task = [bool]$record['task']
    Write-Heartbeat
    Lock-Hive $Path
    return Request-Line $Path "supervisor $(Get-Identity $PID) $($Request['method'])"
}

# WinRM unloads the login's registry hive, HKCU, by force when its shell is deleted, after which
# COM and CIM fail too. It stays for as long as someone else has loaded it.
# Lock-Hive must be called while the launcher's session lasts. It needs an administrator.
function Lock-Hive([string]$Path) {
    if (-not (Test-Elevated) -or (Get-Login) -match '^S-1-5-(18|19|20)$') { return }
    $api = Get-Win32
    $identity = [Security.Principal.WindowsIdentity]::GetCurrent()
    # PROFILEINFO: its size, PI_NOUI and the user's name. The hive's handle comes last.
    $info = [byte[]]::new(8 + 6 * [IntPtr]::Size)
    $info[0] = $info.Length
    $info[4] = 1
    Write-Pointer $info 8 ([Runtime.InteropServices.Marshal]::StringToHGlobalUni([Environment]::UserName))
    if (-not $api::LoadUserProfileW($identity.Token, $info)) { return Add-Record $Path "hive $($api::LastError)" }
    $ClaimState.Hive = @{ Identity = $identity; Handle = Read-Pointer $info (8 + 5 * [IntPtr]::Size) }
}

function Unlock-Hive {
    if ($ClaimState.Hive) { [void](Get-Win32)::UnloadUserProfile($ClaimState.Hive.Identity.Token, $ClaimState.Hive.Handle) }
}
