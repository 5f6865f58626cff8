# What a boot hook's task runs. It is in the task itself, since any user could make a vault where one has been
# deleted: nothing is read from there unless administrators own it. With no request, the hook only removes itself.
param([string]$Vault)
$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'
$Guardians = 'S-1-5-18', 'S-1-5-32-544'
$parent = [IO.Path]::GetDirectoryName($Vault)
$Key = ''
$Reader = $null
try {
    foreach ($folder in $parent, $Vault) {
        $owner = [string][Security.AccessControl.DirectorySecurity]::new($folder, 'Owner').GetOwner([Security.Principal.SecurityIdentifier])
        if (([int][IO.FileInfo]::new($folder).get_Attributes() -band 0x400) -or $Guardians -notcontains $owner) { throw 'untrusted' }
    }
    if ([IO.File]::Exists("$Vault\request")) { $Reader = [IO.BinaryReader]::new([IO.MemoryStream]::new([IO.File]::ReadAllBytes("$Vault\request"))) }
    else { [IO.Directory]::Delete($Vault, $true); [IO.Directory]::Delete($parent) }
} catch {
    # Without its task, the run is lost.
}
if ($Reader) {
    $Shared = $Reader.ReadString()
    . ([ScriptBlock]::Create($Shared + $Reader.ReadString()))
} else {
    & "$env:SystemRoot\System32\schtasks.exe" /Delete /TN "castoff-$($Vault -replace '^.*\\run-')" /F
}
