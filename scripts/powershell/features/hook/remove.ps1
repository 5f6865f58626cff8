# Removing a --reboots run's boot hook and vault, which stop and rm do too.

# Remove-Hook throws if something stays. The request goes first, and the task last: at a boot it would clear away the rest.
function Remove-Hook([string]$Vault) {
    $parent = [IO.Path]::GetDirectoryName($Vault)
    $left = ''
    try {
        if (Test-Entry $Vault) {
            foreach ($folder in $parent, $Vault) { Assert-Guarded $folder }
            [IO.File]::Delete("$Vault\request")
            Remove-Entry (Open-Folder $Vault)
        }
    } catch { $left = Get-Cause $_ }
    try { [IO.Directory]::Delete($parent) } catch {
        # Another run has its vault there.
    }
    $name = "castoff-$($Vault -replace '^.*\\run-')"
    if (($why = Invoke-Schtasks "/Delete /TN $name /F") -and (Test-Hook $name)) { throw "the boot hook will start nothing, and removes itself at the next boot: $why" }
    if ($left) { throw "the boot hook has gone, but $Vault cannot be removed yet: $left" }
}

# Remove-Stray is for a run that has no supervisor left to remove its hook. It returns why that stays, or nothing.
function Remove-Stray([hashtable]$Run) {
    if (-not $Run.Record['hook'] -or -not (Test-Over $Run) -or $Run.Id -cnotmatch '^[0-9a-f]+$') { return '' }
    $vault = Get-Vault $Run.Path
    if (-not [IO.Directory]::Exists($vault) -and -not (Test-Hook "castoff-$($Run.Id)")) { return '' }
    if (-not (Test-Elevated)) { return "run $($Run.Id) has left a boot hook, which will start nothing, and which only an elevated administrator can remove" }
    try { Remove-Hook $vault } catch { return "run $($Run.Id): $(Get-Cause $_)" }
    return ''
}
