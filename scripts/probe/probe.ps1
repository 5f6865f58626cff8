# The payload of castoff check --full on Windows. check/payload.go reads its lines.
Set-StrictMode -Version 2
$ErrorActionPreference = 'Stop'

# Get-Trouble returns what a test throws, on one line, or nothing.
function Get-Trouble([scriptblock]$Test) {
    try { [void](& $Test) } catch { return "error: $($_.Exception.Message)" -replace '\s+', ' ' }
}

function Write-Verdict([string]$Name, [string]$Trouble, [string]$Proof) {
    if ($Trouble) { "probe $Name failed $Trouble" } else { "probe $Name ok $Proof" }
}

# Logout unloads the user's registry hive, and the next login loads it again. So
# these are tried while the client is away, and not only when it is back.
$lasting = @{
    hkcu = { Get-Item -LiteralPath 'HKCU:\Software' }
    cim = { if (-not (Get-CimInstance -ClassName Win32_OperatingSystem -OperationTimeoutSec $env:PROBE_PATIENCE).Version) { throw 'the answer is empty' } }
}

"probe text $env:PROBE_TEXT"
$principal = [Security.Principal.WindowsPrincipal]::new([Security.Principal.WindowsIdentity]::GetCurrent())
$elevated = $principal.IsInRole([Security.Principal.WindowsBuiltInRole]::Administrator)
"probe elevated $elevated"
# The control for --reboots: can a folder belong to anything but a user's account here?
$owner = [string][Security.AccessControl.DirectorySecurity]::new($env:SystemRoot, 'Owner').GetOwner([Security.Principal.SecurityIdentifier])
"probe owners $($owner -notmatch '^S-1-5-21-')"
$troubles = @{}
foreach ($name in $lasting.Keys) {
    if ($trouble = Get-Trouble $lasting[$name]) { "probe $name not_tried it does not work for this login even before the disconnect: $trouble" }
    else { $troubles[$name] = '' }
}
'probe waiting'

for ($second = 1; ; $second++) {
    if ($second -gt [int]$env:PROBE_LIFE) { exit 1 }
    $back = [IO.File]::Exists("$env:CASTOFF_FILES-back")
    if ($back -or $second % 5 -eq 0) {
        foreach ($name in @($troubles.Keys)) {
            if (-not $troubles[$name]) { $troubles[$name] = Get-Trouble $lasting[$name] }
        }
    }
    if ($back) { break }
    [Threading.Thread]::Sleep(1000)
}
foreach ($name in $troubles.Keys) {
    if ($troubles[$name] -and -not $elevated -and -not $env:SSH_CONNECTION) {
        "probe $name not_tried a known limit: after a WinRM logout, only an administrator's job keeps HKCU; use SSH ($($troubles[$name]))"
    } else { Write-Verdict $name $troubles[$name] 'it still works after the disconnect' }
}

[IO.File]::WriteAllText($env:CASTOFF_OUTPUT, "text=$env:PROBE_TEXT`r`n")
[IO.File]::WriteAllText("$env:CASTOFF_RESULTS\text", $env:PROBE_TEXT)

$trouble = Get-Trouble {
    $dump = '$m = [IO.MemoryStream]::new(); [Console]::OpenStandardInput().CopyTo($m); [BitConverter]::ToString($m.ToArray())'
    $bytes = 'token' | & "$PSHOME\powershell.exe" -NoProfile -NonInteractive -InputFormat None -Command $dump
    if ("$bytes" -ne '74-6F-6B-65-6E-0D-0A') { throw "74-6F-6B-65-6E-0D-0A arrived as $bytes" }
}
Write-Verdict pipe $trouble 'piped bytes arrive unchanged'

$trouble = Get-Trouble {
    $job = Start-Job -ScriptBlock { 6 * 7 }
    if (-not (Wait-Job -Job $job -Timeout $env:PROBE_PATIENCE)) { throw "no answer within $env:PROBE_PATIENCE s" }
    if ("$(Receive-Job -Job $job)" -ne '42') { throw "the job is $($job.State), and gave no result" }
}
Write-Verdict start-job $trouble 'a background job gives its result'

Start-Process -FilePath "$env:SystemRoot\System32\cmd.exe" -ArgumentList '/d /s /c ""%CASTOFF_FILES%\daemon.cmd""' -NoNewWindow
exit 42
