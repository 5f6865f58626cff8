# Making the job directory, and locking it.

function New-PrivateFolder([string]$Path) {
    if ([IO.Directory]::Exists($Path)) { return }
    [void][IO.Directory]::CreateDirectory([IO.Path]::GetDirectoryName($Path))
    # The permissions come with the folder: there is no moment without them.
    if (-not (Get-Win32)::CreateDirectoryW($Path, (New-Security (Get-PrivateSddl (Get-Login)))) -and -not [IO.Directory]::Exists($Path)) {
        throw (Get-Win32Error)
    }
}

function New-Directory {
    $root = $DirectoryState.Root
    if (-not [IO.Directory]::Exists($root)) {
        New-PrivateFolder $root
        # Someone else may have been quicker.
        Assert-Private $root
    }
    # This keeps the jobs private in a --dir that others can read.
    New-PrivateFolder "$root\hosts"
    [void][IO.Directory]::CreateDirectory("$($DirectoryState.Store)\jobs")
}

# Enter-Lock returns the open lock file. Windows closes it if its holder dies.
function Enter-Lock {
    $path = "$($DirectoryState.Store)\lock"
    $deadline = Get-Deadline 6000
    while ($true) {
        try {
            return [IO.File]::Open($path, 'OpenOrCreate', 'ReadWrite', 'None')
        } catch {
            if (-not (Test-Shared $_)) { throw }
            if ((Get-Clock) -gt $deadline) { Exit-Call failed "another process has held $path for a minute" 'try again' }
        }
        Wait-Moment 25
    }
}
