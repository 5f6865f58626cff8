# Telling processes and boots apart. A process is its pid and creation time,
# which Windows records once, so that setting the clock does not change it.

# Get-Start returns when a process was created, or nothing if there is none.
function Get-Start([int]$Id) {
    try { $process = [Diagnostics.Process]::GetProcessById($Id) } catch [ArgumentException] { return '' } catch { return Find-Start $Id }
    try {
        # A property's failure would be swallowed; a method's is not.
        return [string]$process.get_StartTime().ToFileTimeUtc()
    } catch {
        return Find-Start $Id
    } finally {
        $process.Dispose()
    }
}

# Find-Start reads the system's process table, which needs no access to the process.
function Find-Start([int]$Id) {
    $api = Get-Win32
    $size = 256KB
    do {
        $size *= 2
        $table = [byte[]]::new($size)
        $status = $api::NtQuerySystemInformation(5, $table, $size, [IntPtr]::Zero)
    } while ($status -eq 0xC0000004)
    if ($status -lt 0) { throw "cannot list the processes (status $status)" }
    $at = 0
    do {
        if ([BitConverter]::ToInt32($table, $at + 56 + 3 * [IntPtr]::Size) -eq $Id) { return [string][BitConverter]::ToInt64($table, $at + 32) }
        $next = [BitConverter]::ToInt32($table, $at)
        $at += $next
    } while ($next)
    return ''
}

function Get-Identity([int]$Id) { return "$Id $(Get-Start $Id)" }

# Test-Alive takes the words of a record line, and where its PID and START are.
function Test-Alive([string[]]$Words, [int]$At = 1) {
    if (-not $Words -or $Words.Length -lt $At + 2 -or $Words[$At] -notmatch '^\d{1,9}$' -or -not $Words[$At + 1]) { return $false }
    return (Get-Start $Words[$At]) -eq $Words[$At + 1]
}

# The time of boot, less all that setting the clock has added to it.
function Get-Boot {
    $times = [byte[]]::new(48)
    $status = (Get-Win32)::NtQuerySystemInformation(3, $times, 48, [IntPtr]::Zero)
    if ($status -lt 0) { throw "cannot tell when the host booted (status $status)" }
    return [string]([BitConverter]::ToInt64($times, 0) - [BitConverter]::ToInt64($times, 32))
}

# SM_SHUTTINGDOWN
function Test-Shutdown { return [bool](Get-Win32)::GetSystemMetrics(0x2000) }

function Get-Login { return [Security.Principal.WindowsIdentity]::GetCurrent().User.Value }

function Test-Elevated {
    $principal = [Security.Principal.WindowsPrincipal]::new([Security.Principal.WindowsIdentity]::GetCurrent())
    return $principal.IsInRole([Security.Principal.WindowsBuiltInRole]::Administrator)
}
