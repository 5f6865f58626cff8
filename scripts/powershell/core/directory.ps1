# The job directory, and the names of jobs in it.

# Store is this machine's folder in the job directory, Root. ReadOnly is for a dry run, and for a look at other jobs.
$DirectoryState = @{ Root = ''; Store = ''; ReadOnly = $false }

function Get-Path([string]$Path, [string]$From = $env:USERPROFILE) {
    if ($Path -match '^~($|[\\/])') { $Path = $env:USERPROFILE + $Path.Substring(1) }
    return [IO.Path]::GetFullPath([IO.Path]::Combine($From, $Path))
}

# Whoever can write the job directory can replace a script before it runs.
function Assert-Private([string]$Path) {
    # The login, SYSTEM, Administrators, and two that stand for the owner.
    $trusted = (Get-Login), 'S-1-5-18', 'S-1-5-32-544', 'S-1-3-0', 'S-1-3-4'
    $security = [Security.AccessControl.DirectorySecurity]::new($Path, 'Access, Owner')
    $owner = [string]$security.GetOwner([Security.Principal.SecurityIdentifier])
    if ($trusted -notcontains $owner) {
        Exit-Call refused "the job directory $Path is owned by another user ($owner)" 'name a folder of your own with --dir'
    }
    foreach ($rule in $security.GetAccessRules($true, $true, [Security.Principal.SecurityIdentifier])) {
        # Generic all and write; owner, permissions, delete; delete, add or append inside.
        $writes = [int]$rule.FileSystemRights -band 0x500D0046
        if ($writes -and [int]$rule.AccessControlType -eq 0 -and $trusted -notcontains $rule.IdentityReference.Value) {
            Exit-Call refused "the job directory $Path can be written by other users ($($rule.IdentityReference.Value))" `
                'remove that permission with icacls, or give --dir a folder that does not exist yet'
        }
    }
}

# Open-Directory checks the job directory if there is one, and sets $DirectoryState.
function Open-Directory {
    $root = Get-Path '.castoff'
    if ($Request['dir']) { $root = (Get-Path $Request['dir']) -replace '(?<!:)\\$' }
    $DirectoryState.Root = $root
    if ([IO.Directory]::Exists($root)) {
        Assert-Private $root
        # A power cut can leave a new file full of zeros.
        $format = (Read-Text "$root\format") -replace '[\s\x00]'
        if ($format -and '1', '1.1' -notcontains $format) {
            Exit-Call refused "the job directory $root has format $format, and this castoff reads formats 1 and 1.1" 'use a newer castoff'
        }
    }
    # A 32-bit process would not see the value in its own view.
    $registry = [Microsoft.Win32.RegistryKey]::OpenBaseKey('LocalMachine', 'Registry64')
    $machine = $registry.OpenSubKey('SOFTWARE\Microsoft\Cryptography').GetValue('MachineGuid')
    if (-not $machine) { throw 'the registry has no MachineGuid, which names this host in the job directory' }
    $DirectoryState.Store = [IO.Path]::Combine($root, 'hosts', $machine)
}

# Get-Job returns the folder of the job that the request names, or of all jobs.
# Windows would open the same folder for "Web", "web" and "web.", so the name is
# looked for in a listing.
function Get-Job([string]$Name) {
    foreach ($folder in Get-Folder "$($DirectoryState.Store)\jobs") {
        if (-not $Name -or [IO.Path]::GetFileName($folder) -ceq $Name) { $folder }
    }
}

# Read-Last returns NUMBER-RUNID of the latest run that rm has taken from a job, or nothing.
function Read-Last([string]$JobFolder) {
    if ((Read-Text "$JobFolder\last") -cmatch '^(\d{8}-[0-9a-f]+)\r?\n') { return $Matches[1] }
    return ''
}
