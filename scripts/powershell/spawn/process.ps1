# Creating processes, which launchers and supervisors both do.

# CREATE_NO_WINDOW gives a process a console of its own.
$OwnConsole = 0x08000000

# New-Process creates a suspended process, and returns its Id, Handle and Thread.
# Streams are its standard input, output and error. Without them it inherits no
# handle, and is told so: one that kept the session's pipes would hold it open.
function New-Process([string]$Program, [string]$Line, [string]$Folder, [int]$Flags, [IntPtr[]]$Streams) {
    $api = Get-Win32
    $size = [IntPtr]::Size
    $startup = [byte[]]::new(32 + 9 * $size)
    $startup[0] = $startup.Length
    # STARTF_USESTDHANDLES
    $startup[29 + 4 * $size] = 1
    $at = 32 + 6 * $size
    foreach ($stream in $Streams) { Write-Pointer $startup $at $stream; $at += $size }
    $created = [byte[]]::new(8 + 2 * $size)
    $none = [IntPtr]::Zero
    if (-not $api::CreateProcessW($Program, [Text.StringBuilder]::new($Line), $none, $none, $null -ne $Streams, $Flags -bor 4, $none, $Folder, $startup, $created)) {
        throw "cannot start ${Program}: $(Get-Win32Error)"
    }
    return @{ Handle = Read-Pointer $created 0; Thread = Read-Pointer $created $size; Id = [BitConverter]::ToInt32($created, 2 * $size) }
}

# Open-Nul returns a handle to read or write, which new processes inherit.
function Open-Nul {
    $handle = (Get-Win32)::CreateFileW('NUL', 0xC0000000, 7, (New-Security), 3, 0, [IntPtr]::Zero)
    if ($handle -eq [IntPtr]-1) { throw "cannot open NUL: $(Get-Win32Error)" }
    return $handle
}

# New-TreeProcess creates a command's process, suspended, inside a job object. Its output goes to the handle Outlet.
function New-TreeProcess([hashtable]$Command, [IntPtr]$Tree, [IntPtr]$Outlet, [int]$Flags) {
    $api = Get-Win32
    Set-Environment $Command.Variables
    $copy = [byte[]]::new(8)
    if (-not $api::DuplicateHandle([IntPtr]-1, $Outlet, [IntPtr]-1, $copy, 0, $true, 2)) { throw "cannot pass on the log: $(Get-Win32Error)" }
    $streams = @(Read-Pointer $copy 0)
    try {
        $streams += Open-Nul
        $process = New-Process $Command.Program $Command.Line $Request['cwd'] $Flags @($streams[1], $streams[0], $streams[0])
    } finally {
        foreach ($stream in $streams) { [void]$api::CloseHandle($stream) }
    }
    if (-not $api::AssignProcessToJobObject($Tree, $process.Handle)) {
        $why = Get-Win32Error
        [void]$api::TerminateProcess($process.Handle, 1)
        throw "cannot put the payload in a job object: $why"
    }
    return $process
}

function Resume-Process([hashtable]$Process) {
    if ((Get-Win32)::ResumeThread($Process.Thread) -ne -1) { return }
    $why = Get-Win32Error
    [void](Get-Win32)::TerminateProcess($Process.Handle, 1)
    throw "cannot resume a new process: $why"
}

# Wait-Exit says whether the process has ended.
function Wait-Exit([hashtable]$Process, [int]$Milliseconds) {
    $answer = (Get-Win32)::WaitForSingleObject($Process.Handle, $Milliseconds)
    if ($answer -eq -1) { throw "cannot wait for a process: $(Get-Win32Error)" }
    return $answer -eq 0
}

function Get-ExitCode([hashtable]$Process) {
    $code = [byte[]]::new(4)
    if (-not (Get-Win32)::GetExitCodeProcess($Process.Handle, $code)) { throw "cannot read an exit code: $(Get-Win32Error)" }
    return [BitConverter]::ToInt32($code, 0)
}

function Set-Environment([string[]]$Entries) {
    $api = Get-Win32
    foreach ($entry in $Entries) {
        $at = $entry.IndexOf([char]'=')
        # .NET Framework would take an empty value to mean none.
        if (-not $api::SetEnvironmentVariableW($entry.Substring(0, $at), $entry.Substring($at + 1))) {
            throw "cannot set the variable $($entry.Substring(0, $at)): $(Get-Win32Error)"
        }
    }
}

function Set-RunEnvironment([hashtable]$Run) {
    $name = $Request['host']
    if (-not $name) { $name = $env:COMPUTERNAME }
    Set-Environment "CASTOFF_HOST=$name", "CASTOFF_STAGE=$($Run.Stage)", "CASTOFF_ATTEMPT=$($Run.Attempt)"
    Set-Environment (@(Get-List env) + "CASTOFF_OUTPUT=$($Run.Path)\output" + "CASTOFF_RESULTS=$($Run.Path)\results" +
        "CASTOFF_NAME=$($Run.Job)" + "CASTOFF_RUN=$($Run.Id)" + "CASTOFF_FILES=$($Run.Path)\files")
}

# Set-Starting makes a file that the next command under the wrapper empties, unless
# its PowerShell ends first. The file says what has yet to be passed.
function Set-Starting([string]$Path) {
    $obstacle = 'shell'
    if ($Request['login']) { $obstacle = 'profile' }
    [IO.File]::WriteAllText($Path, $obstacle)
    Set-Environment "CASTOFF_STARTING=$Path"
}
