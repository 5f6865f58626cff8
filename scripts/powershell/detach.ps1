# Step 4 of a launch: starting the supervisor outside the session's job object.

# Test-InJob takes a process handle, of which -1 is this process's own.
function Test-InJob([IntPtr]$Process) {
    $answer = [byte[]]::new(4)
    return -not (Get-Win32)::IsProcessInJob($Process, [IntPtr]::Zero, $answer) -or $answer[0]
}

$InsideJob = 'this session is in a job object, which would take the supervisor with it'

# Get-Method returns the methods to try, or refuses.
function Get-Method {
    $method = $Request['detach']
    if ($Request['system']) {
        if (-not (Test-Elevated)) { Exit-Call refused '--system needs an elevated administrator' 'log in as an administrator, or leave out --system' }
        return 'task'
    }
    if ($method -eq 'auto') { return 'start-process', 'breakaway', 'task', 'wmi' }
    if ($method -eq 'start-process' -and (Test-InJob -1)) { Exit-Call refused "start-process: $InsideJob" 'leave out --detach' }
    return $method
}

function Start-Directly([string]$Method, [string]$Arguments) {
    # CREATE_NO_WINDOW gives it a console of its own; PowerShell does not run without one.
    $flags = 0x08000000
    if ($Method -eq 'breakaway') { $flags += 0x01000000 }
    $api = Get-Win32
    $shell = Get-PowerShell
    try {
        $process = New-Process $shell "`"$shell`" $Arguments" $env:SystemRoot $flags
    } catch {
        if ($Method -eq 'breakaway' -and $api::LastError -eq 5) { throw "the session's job object forbids it" }
        throw
    }
    # An outer job object keeps a process without a word, and nothing tells whether it kills.
    if (Test-InJob $process.Handle) {
        if ($Request['detach'] -eq 'auto' -or $Request['in-place']) {
            [void]$api::TerminateProcess($process.Handle, 1)
            throw 'the new process is still in a job object'
        }
        Send-Line 'warn the supervisor is still in a job object, and may end with it; prove this host with castoff check --detach breakaway'
    }
    [void]$api::ResumeThread($process.Thread)
    return $process.Id
}

# New-Handover writes the supervisor's envelope, and returns the arguments for a
# PowerShell that reads it. It is encrypted, and Windows deletes it when it has
# been read or this launcher ends, however that happens.
function New-Handover([string]$Path, [string]$Method, [hashtable]$Command) {
    $fields = @{
        path = $Path; method = $Method; launcher = Get-Identity $PID; login = Get-Login
        program = $Command.Program; line = $Command.Line; variables = Join-List $Command.Variables
    }
    foreach ($name in 'env', 'cwd', 'heartbeat', 'time-limit', 'grace', 'slots') { $fields[$name] = $Request[$name] }
    # A service passes on nothing of this session's environment.
    if ('task', 'wmi' -contains $Method -and -not $Request['system']) {
        $inherited = foreach ($entry in [Environment]::GetEnvironmentVariables().GetEnumerator()) {
            if ($entry.Key -match '^[^=]+$') { "$($entry.Key)=$($entry.Value)" }
        }
        $fields['env'] = (Join-List $inherited) + $fields['env']
    }
    $plain = [IO.MemoryStream]::new()
    $writer = [IO.BinaryWriter]::new($plain, $Utf8)
    foreach ($name in $fields.Keys) { foreach ($text in $name, $fields[$name]) { $writer.Write([string]$text) } }
    $plain.WriteByte(0)
    $secret = [Convert]::ToBase64String([Security.Cryptography.Aes]::Create().Key)
    $sealed = (New-Cipher $secret).CreateEncryptor().TransformFinalBlock($plain.GetBuffer(), 0, $plain.Length)

    $file = [IO.FileStream]::new("$Path\handover-$Method", 'CreateNew', [IO.FileAccess]::Write, 'ReadWrite,Delete', 4096, [IO.FileOptions]::DeleteOnClose)
    $State.Handovers += $file
    $writer = [IO.BinaryWriter]::new($file, $Utf8)
    foreach ($text in $Shared, $Request['supervisor']) { $writer.Write([string]$text) }
    $file.Write($sealed, 0, $sealed.Length)
    $file.Flush()
    $literal = [Management.Automation.Language.CodeGeneration]::EscapeSingleQuotedStringContent("$Path\handover-$Method")
    $script = "&{$($Request['receiver'])} '' '$literal' '' '$secret'"
    return '-NoProfile -NonInteractive -ExecutionPolicy Bypass -InputFormat None -EncodedCommand ' + [Convert]::ToBase64String([Text.Encoding]::Unicode.GetBytes($script))
}

function Test-Claimed([string]$Path) { return [bool](Read-Record $Path).Record['supervisor'] }

# Use-Method returns when the record has a supervisor line, or throws the reason why not.
function Use-Method([string]$Path, [string]$Method, [hashtable]$Command, [long]$Patience) {
    if ($Method -eq 'start-process' -and (Test-InJob -1)) { throw $InsideJob }
    $arguments = New-Handover $Path $Method $Command
    if ($Method -eq 'task') { Start-ByTask $Path $arguments $Patience; $id = 0 }
    elseif ($Method -eq 'wmi') { $id = Start-ByWmi $arguments }
    else { $id = Start-Directly $Method $arguments }
    if ($id) {
        # A process that can be seen is waited for as long as it lives.
        $Patience = $State.Deadline
        $start = Get-Start $id
    }
    while (-not ($run = Read-Record $Path).Record['supervisor']) {
        if ($id -and -not (Test-Alive $id, $start 0) -and -not (Test-Claimed $Path)) { throw 'the supervisor ended as it started' }
        if ((Get-Clock) -gt $Patience) { $State.Slow = $true; throw 'no heartbeat came in time' }
        Wait-Record $run 400
    }
}

# Start-Supervisor tries each method in turn. One that was given up may yet
# start a supervisor; the record lets only one of them have the run.
function Start-Supervisor([string]$Path, [string[]]$Methods, [hashtable]$Command) {
    $State.Handovers = @()
    $State.Slow = $false
    $reasons = @()
    try {
        foreach ($method in $Methods) {
            $patience = $State.Deadline
            if ($method -ne $Methods[-1]) { $patience = [Math]::Min($patience, (Get-Deadline ([long]$Request['start-timeout'] / 4))) }
            try { return Use-Method $Path $method $Command $patience } catch {
                if ($_.Exception.Data['code']) { throw }
                if ($_.Exception.GetBaseException() -is [IO.IOException]) { throw }
                $reasons += "${method}: $((Get-Cause $_).TrimEnd('.'))"
            }
            Remove-Task $Path
            if ((Get-Clock) -gt $State.Deadline) { break }
        }
        # A slow method may still come through.
        while ($State.Slow -and (Get-Clock) -le $State.Deadline -and -not (Test-Claimed $Path)) { Wait-Moment 100 }
        if (-not (Request-Line $Path 'supervisor void')) { return }
        if ($State.Slow) { Exit-Call unknown "no heartbeat within the start timeout ($($reasons -join '; '))" 'allow more time with --start-timeout' }
        $hint = 'log in as an administrator, or give this user the right to log on as a batch job'
        if ($Request['detach'] -ne 'auto') { $hint = 'leave out --detach to try every method' }
        Exit-Call refused "no way out of the session: $($reasons -join '; ')" $hint
    } finally {
        foreach ($file in $State.Handovers) { $file.Dispose() }
        Remove-Task $Path
    }
}
