# The supervisor's side of --log-limit. The payload writes to a pipe, and a PowerShell of
# its own copies that to the log, so that a supervisor that is killed holds up nothing.

# Ask and Done are how the two wake each other.
$RelayState = @{ Pipe = $null; Process = $null; Ask = $null; Done = $null }

function New-Signal([string]$Name) { return [Threading.EventWaitHandle]::new($false, [Threading.EventResetMode]::AutoReset, $Name) }

# The relay's program and arguments go first through the pipe.
function Start-Relay([string]$Path) {
    $api = Get-Win32
    $pipe = [IO.Pipes.AnonymousPipeServerStream]::new('Out', 'Inheritable', 1MB)
    $nowhere = Open-Nul
    $shell = [Diagnostics.Process]::GetCurrentProcess().MainModule.FileName
    $line = "`"$shell`" -NoProfile -NonInteractive -InputFormat None -Command " +
        '"$Reader = [IO.BinaryReader]::new([Console]::OpenStandardInput()); . ([ScriptBlock]::Create($Reader.ReadString()))"'
    try {
        # A console of its own keeps the payload's Ctrl-C from it.
        $process = New-Process $shell $line $env:SystemRoot $OwnConsole @($pipe.ClientSafePipeHandle.DangerousGetHandle(), $nowhere, $nowhere)
    } finally {
        $pipe.DisposeLocalCopyOfClientHandle()
        [void]$api::CloseHandle($nowhere)
    }
    Resume-Process $process
    $name = "Local\castoff-$([Guid]::NewGuid())"
    $RelayState.Pipe = $pipe
    $RelayState.Process = $process
    $RelayState.Ask = New-Signal "$name-ask"
    $RelayState.Done = New-Signal "$name-done"
    $wanted = ''
    if ($Request['ready'] -eq 'log') { $wanted = $Request['ready_value'] }
    $writer = [IO.BinaryWriter]::new($pipe, $Utf8)
    foreach ($text in "${Shared}Invoke-Relay", $Path, $Request['log_limit'], $wanted, $name) { $writer.Write([string]$text) }
    if (-not (Sync-Relay)) { throw "the log's relay, which --log-limit needs, exited with $(Get-ExitCode $process)" }
}

# Sync-Relay returns when all that has been written so far is in the log, and says whether that is so.
function Sync-Relay {
    [void]$RelayState.Ask.Set()
    while (-not $RelayState.Done.WaitOne(200)) {
        if (Wait-Exit $RelayState.Process 0) { return $false }
        Send-Pulse
    }
    return $true
}

# Wait-Relay is called when a payload has ended.
function Wait-Relay([string]$Path) {
    if (Sync-Relay) { return }
    try { Add-Record $Path 'gap' } catch {
        # The exit matters more.
    }
}
