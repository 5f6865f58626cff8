# Writing to the log.

$LogState = @{ Outlet = [IntPtr]-1 }

# Open-Outlet returns the handle that a payload writes to. All attempts share one position in
# the log, so that a daemon of one cannot overwrite the next.
function Open-Outlet([string]$Path) {
    if ($Request['log_limit']) { return $RelayState.Pipe.SafePipeHandle.DangerousGetHandle() }
    $api = Get-Win32
    if (-not (Test-Entry "$Path\log")) { Close-Outlet }
    # It is not opened for appending only, because Cygwin and Git's bash cannot write to such a handle.
    if ($LogState.Outlet -eq [IntPtr]-1) { $LogState.Outlet = $api::CreateFileW("$Path\log", 0x40000080, 7, $null, 4, 0, [IntPtr]::Zero) }
    if ($LogState.Outlet -eq [IntPtr]-1 -or -not $api::SetFilePointerEx($LogState.Outlet, 0, [IntPtr]::Zero, 2)) { throw "cannot open $Path\log: $(Get-Win32Error)" }
    return $LogState.Outlet
}

function Close-Outlet {
    if ($LogState.Outlet -ne [IntPtr]-1) { [void](Get-Win32)::CloseHandle($LogState.Outlet) }
    $LogState.Outlet = [IntPtr]-1
}

function Write-Log([string]$Path, [string]$Text, [switch]$NewLine) {
    $line = "castoff: $Text`r`n"
    if ($NewLine) { $line = "`r`n$line" }
    try {
        $log = Open-Writer "$Path\log" Open 'ReadWrite,Delete'
        $log.Position = $log.Length
        Write-Stream $log $line
    } catch {
        # The record still tells the result.
    }
}

# Write-Note logs on a line of its own, and returns the size of the log after it.
function Write-Note([string]$Path, [string]$Text) {
    $log = Open-Log $Path
    try { $open = $log.End -gt $log.Start -and (Read-Log $log ($log.End - 1) 1) -ne "`n" } finally { Close-Log $log }
    Write-Log $Path $Text -NewLine:$open
    # A daemon that is left must not write over the note.
    [void](Open-Outlet $Path)
    $log = Open-Log $Path
    Close-Log $log
    return $log.End
}
