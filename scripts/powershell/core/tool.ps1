# Windows' own programs, and the scheduled tasks that one of them keeps.

$ToolState = @{ Printed = '' }

# A 32-bit process reaches the real System32 under another name.
function Get-SystemFolder {
    if ([Environment]::Is64BitOperatingSystem -and -not [Environment]::Is64BitProcess) { return "$env:SystemRoot\Sysnative" }
    return "$env:SystemRoot\System32"
}

# Invoke-Tool returns why one of Windows' programs failed, or nothing. Its output is then in $ToolState.Printed.
function Invoke-Tool([string]$Tool, [string]$Arguments, [long]$Deadline) {
    $start = [Diagnostics.ProcessStartInfo]::new("$env:SystemRoot\System32\$Tool", $Arguments)
    $start.UseShellExecute = $false
    $start.CreateNoWindow = $start.RedirectStandardInput = $start.RedirectStandardOutput = $start.RedirectStandardError = $true
    # Its new console has the OEM code page. .NET would assume this one's, which is UTF-8 under WinRM and in a supervisor.
    $start.StandardErrorEncoding = [Text.Encoding]::GetEncoding((Get-Win32)::GetOEMCP())
    try { $process = [Diagnostics.Process]::Start($start) } catch { return Get-Cause $_ }
    try {
        # It must not wait for a password.
        $process.StandardInput.Dispose()
        $output = $process.StandardOutput.ReadToEndAsync()
        while (-not $process.WaitForExit(100)) {
            if ((Get-Clock) -gt $Deadline) { $process.Kill(); return "$Tool did not answer" }
        }
        if ($process.ExitCode -eq 0) { $ToolState.Printed = $output.Result; return '' }
        return "$Tool exited with $($process.ExitCode): $($process.StandardError.ReadToEnd().Trim())"
    } finally {
        $process.Dispose()
    }
}

function Invoke-Schtasks([string]$Arguments, [long]$Deadline = (Get-Deadline 6000)) { return Invoke-Tool schtasks.exe $Arguments $Deadline }

# Test-Hook looks for the file in which the scheduler keeps a task. One that cannot be looked at is not known to have gone.
function Test-Hook([string]$Name) {
    try { return [int][IO.FileInfo]::new("$(Get-SystemFolder)\Tasks\$Name").get_Attributes() -ne -1 } catch { return $true }
}

# Remove-Task deletes the scheduled task of a run that still has its task.xml.
# The task's process goes on.
function Remove-Task([string]$Path) {
    if (-not [IO.File]::Exists("$Path\task.xml")) { return }
    $name = Get-Word (Read-Record $Path) task
    if ($name -match '^castoff-[\w-]+$' -and ($why = Invoke-Schtasks "/Delete /TN $name /F")) {
        $absent = Invoke-Schtasks "/Query /TN $name"
        if (-not $absent -or $absent -eq 'schtasks.exe did not answer') { return Send-Line "warn the scheduled task $name could not be deleted: $why" }
    }
    [IO.File]::Delete("$Path\task.xml")
}
