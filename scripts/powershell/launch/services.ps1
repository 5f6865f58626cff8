# The two methods by which a service starts the supervisor: a scheduled task, and WMI.

# The task has no stored password, and no trigger unless it is a boot hook. Its settings undo three
# defaults: the 72-hour limit, the battery conditions and the low priority.
function Get-TaskXml([string]$Arguments, [switch]$AtBoot) {
    $about = "Starts the castoff job $($Request['name']). Safe to delete."
    $triggers = ''
    if ($AtBoot) {
        $about = "Resumes the castoff job $($Request['name']) after a reboot, and is deleted when the job ends."
        # A domain account cannot log on until the host has found a domain controller. A task that is running is not started again.
        $repeat = '<Repetition><Interval>PT1M</Interval><Duration>PT1H</Duration><StopAtDurationEnd>false</StopAtDurationEnd></Repetition>'
        $triggers = "<Triggers><BootTrigger><Enabled>true</Enabled>$repeat</BootTrigger></Triggers>"
    }
    $user = Get-Login
    if ($Request['system']) { $user = 'S-1-5-18' }
    $logon = '<LogonType>S4U</LogonType>'
    if ($user -match '^S-1-5-(18|19|20)$') { $logon = '' }
    $level = 'LeastPrivilege'
    if (Test-Elevated) { $level = 'HighestAvailable' }
    return @"
<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.3" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
<RegistrationInfo><Description>$about</Description></RegistrationInfo>$triggers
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
    if ($why) {
        if (-not (Test-Elevated)) { $why = "$($why.TrimEnd('.')) (a task with no stored password needs an elevated administrator)" }
        throw $why
    }
    return Watch-Task $name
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
    # The rights to wait and to read the exit code.
    $handle = (Get-Win32)::OpenProcess(0x101000, $false, [int]$result.ProcessId)
    if ($handle -ne [IntPtr]::Zero) { $DetachState.Child = @{ Handle = $handle } }
    return [int]$result.ProcessId
}
