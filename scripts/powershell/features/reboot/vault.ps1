# --reboots: the vault, a run's second folder, which only administrators and SYSTEM can enter. It has
# the supervisor's program and request, the script and files, and the record by which a boot hook counts.

# Vault is set for as long as the supervisor has one.
$RebootState = @{ Vault = '' }

# Save-Event also notes the time used, so that the next boot can tell how much of the limit is left.
function Save-Event([string]$Line) {
    Add-Record $RebootState.Vault "spent $((Get-Clock) - $SupervisorState.Origin) $(Get-Time) .`n$Line"
    Save-File "$($RebootState.Vault)\record"
}

function New-Vault([string]$Vault) {
    # A file's owner could otherwise change its permissions without being elevated.
    $security = New-Security 'O:BAD:P(A;OICI;GA;;;SY)(A;OICI;GA;;;BA)(A;OICI;RC;;;S-1-3-4)'
    $parent = [IO.Path]::GetDirectoryName($Vault)
    # A run that ends removes the parent if that is empty.
    for ($attempt = 0; $attempt -lt 5; $attempt++) {
        [void](Get-Win32)::CreateDirectoryW($parent, $security)
        Assert-Parent $parent
        if ((Get-Win32)::CreateDirectoryW($Vault, $security)) {
            foreach ($folder in $parent, $Vault) { Assert-Guarded $folder }
            return
        }
    }
    throw "cannot create ${Vault}: $(Get-Win32Error)"
}

function Copy-Folder([string]$From, [string]$To) {
    [void][IO.Directory]::CreateDirectory($To)
    foreach ($entry in [IO.DirectoryInfo]::new($From).GetFileSystemInfos()) {
        $name = $entry.Name
        if (Test-Link "$From\$name") { throw "$From\$name is a link" }
        if ($entry -is [IO.DirectoryInfo]) { Copy-Folder "$From\$name" "$To\$name" } else { [IO.File]::WriteAllBytes("$To\$name", [IO.File]::ReadAllBytes("$From\$name")) }
        Send-Pulse
    }
}

# Write-Request writes what boot.ps1 reads. The session's own variables are left out.
function Write-Request([string]$Vault) {
    $writer = [IO.BinaryWriter]::new([IO.File]::Open("$Vault\draft", 'CreateNew', 'Write', 'None'), $Utf8)
    try {
        foreach ($text in $Shared, $Request['supervisor'], 'method', 'boot') { $writer.Write([string]$text) }
        foreach ($field in $Request.GetEnumerator()) {
            if ('method', 'inherited' -notcontains $field.Key) { foreach ($text in $field.Key, $field.Value) { $writer.Write([string]$text) } }
        }
        $writer.Write('')
    } finally {
        $writer.Dispose()
    }
    Save-File "$Vault\draft"
    [IO.File]::Move("$Vault\draft", "$Vault\request")
}

# Assert-Hook sees the hook run as far as this program: Windows also registers a task that cannot log on.
# It must come after Write-Request, since a hook without a request removes itself.
function Assert-Hook([string]$Vault, [string]$Name) {
    $why = Invoke-Schtasks "/Run /TN $Name"
    $task = Watch-Task $Name
    # The launcher has to hear of it within the start timeout.
    $deadline = Get-Deadline ([long]$Request['start_timeout'] / 2)
    while (-not (Read-Record $Vault).Record['tried']) {
        if ($why) { throw "the boot hook cannot run, so nothing would resume the job after a reboot: $why; an account that may not log on as a batch job needs --system" }
        if ($code = Find-TaskExit $task) { $why = "its task ended with $(Format-Code $code)" }
        elseif ((Get-Clock) -gt $deadline) { $why = 'its task has not started within half of --start-timeout' }
        Wait-Moment 100
    }
}

# Enter-Vault installs the hook first, so that a power cut leaves nothing that will not be cleared away.
function Enter-Vault([string]$Path) {
    $vault = Get-Vault $Path
    $id = $SupervisorState.Run.Id
    New-Vault $vault
    $RebootState.Vault = $vault
    [IO.File]::WriteAllText("$vault\task.xml", $Request['hook_task'], [Text.Encoding]::Unicode)
    if ($why = Invoke-Schtasks "/Create /TN castoff-$id /XML `"$vault\task.xml`"") { throw "the boot hook cannot be installed: $why" }
    if (-not (Test-Hook "castoff-$id")) { throw 'the boot hook cannot be installed: schtasks.exe reported success, but there is no task' }
    # The scheduler finds its tasks through the registry, which is written lazily.
    $software = [Microsoft.Win32.RegistryKey]::OpenBaseKey('LocalMachine', 'Registry64').OpenSubKey('SOFTWARE')
    [void](Get-Win32)::RegFlushKey($software.Handle.DangerousGetHandle())
    $software.Dispose()
    foreach ($folder in 'script', 'files') { Copy-Folder "$Path\$folder" "$vault\$folder" }
    [IO.File]::WriteAllText("$vault\record", "created $(Get-Time) $(Get-Boot) .`nspent 0 $(Get-Time) .`n")
    Write-Request $vault
    Assert-Hook $vault "castoff-$id"
    Add-Record $Path "hook castoff-$id"
    Save-Disk $Path
}

# Save-Ending puts the result on disk before the hook goes.
function Save-Ending([string]$Path, [string]$Ending) {
    if (-not $RebootState.Vault) { return }
    Save-Disk $Path
    Add-Record $Path "ending $Ending"
    Save-File "$Path\record"
}

function Remove-Vault([string]$Path) {
    if (-not $RebootState.Vault) { return }
    $vault = $RebootState.Vault
    $RebootState.Vault = ''
    try { Remove-Hook $vault } catch { Write-Log $Path (Get-Cause $_) }
}

# Exit-Vault is for a run that has no exit. It keeps the hook only for a shutdown that the run will outlast.
function Exit-Vault([string]$Path) {
    if (-not $RebootState.Vault) { return }
    $run = Read-Record $Path
    if ($run.Record['shutdown'] -and (Test-Wanted $run) -and (Test-Due)) { return }
    try { if ($run.Record['hook']) { Add-Record $Path 'hook void' } } catch {
        # Readers see that the task has gone.
    }
    Remove-Vault $Path
}

function Test-Due { return $RetryState.Next -or $RetryState.Retried -lt [int]$Request['retries'] }
