# The two methods by which a service starts the supervisor.

function Test-Elevated {
    $principal = [Security.Principal.WindowsPrincipal]::new([Security.Principal.WindowsIdentity]::GetCurrent())
    return $principal.IsInRole([Security.Principal.WindowsBuiltInRole]::Administrator)
}

# The task has no trigger and no stored password. Its settings undo three
# defaults: the 72-hour limit, the battery conditions and the low priority.
function Get-TaskXml([string]$Arguments) {
    $user = Get-Login
    if ($Request['system']) { $user = 'S-1-5-18' }
    $logon = '<LogonType>S4U</LogonType>'
    if ($user -match '^S-1-5-(18|19|20)$') { $logon = '' }
    $level = 'LeastPrivilege'
    if (Test-Elevated) { $level = 'HighestAvailable' }
    return @"
<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.3" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
<RegistrationInfo><Description>Starts the castoff job $($Request['name']). Safe to delete.</Description></RegistrationInfo>
<Principals><Principal id="Author"><UserId>$user</UserId>$logon<RunLevel>$level</RunLevel></Principal></Principals>
<Settings>
<AllowStartOnDemand>true</AllowStartOnDemand>
<DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
<StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
<ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
<Priority>4</Priority>
</Settings>
<Actions Context="Author"><Exec>
<Command>$([Security.SecurityElement]::Escape((Get-PowerShell -ForService)))</Command>
<Arguments>$([Security.SecurityElement]::Escape($Arguments))</Arguments>
</Exec></Actions>
</Task>
"@
}

# The record names the task before it exists, so that whoever finds this
# launcher dead can delete it.
function Start-ByTask([string]$Path, [string]$Arguments, [long]$Deadline) {
    $name = "castoff-$([Guid]::NewGuid())"
    Add-Record $Path "task $name"
    [IO.File]::WriteAllText("$Path\task.xml", (Get-TaskXml $Arguments), [Text.Encoding]::Unicode)
    $why = Invoke-Schtasks "/Create /TN $name /XML `"$Path\task.xml`"" $Deadline
    if (-not $why) { $why = Invoke-Schtasks "/Run /TN $name" $Deadline }
    if ($why) { throw $why }
}

function Start-ByWmi([string]$Arguments) {
    # Breaking away frees the process from the quotas of WMI's own job object.
    $startup = New-CimInstance -ClassName Win32_ProcessStartup -ClientOnly -Property @{ CreateFlags = [uint32]0x01000000; ShowWindow = [uint16]0 }
    $result = Invoke-CimMethod -ClassName Win32_Process -MethodName Create -OperationTimeoutSec 20 -Arguments @{
        CommandLine = "`"$(Get-PowerShell -ForService)`" $Arguments"
        CurrentDirectory = $env:SystemRoot
        ProcessStartupInformation = $startup
    }
    if ($result.ReturnValue -eq 2) { throw 'Win32_Process.Create: access denied' }
    if ($result.ReturnValue -ne 0) { throw "Win32_Process.Create returned $($result.ReturnValue)" }
    return [int]$result.ProcessId
}
