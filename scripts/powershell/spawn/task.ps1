# Learning what has become of a scheduled task that was told to run.

function Watch-Task([string]$Name) { return @{ Name = $Name; Due = Get-Deadline 300; Result = '' } }

# Find-TaskExit returns the result of a task that has run and ended, or nothing. That is its
# exit code, or the error for which it could not start. Two looks have to agree.
function Find-TaskExit([hashtable]$Task) {
    if ((Get-Clock) -lt $Task.Due) { return '' }
    $before = $Task.Result
    $Task.Result = ''
    # Host, name, next run, status and logon mode are in the host's language. Then come the last run and its result.
    if (-not (Invoke-Schtasks "/Query /TN $($Task.Name) /V /FO CSV /NH" (Get-Deadline 500)) -and
        $ToolState.Printed -match '(?m)^(?:"[^"]*",){5}"[^"]*\d[^"]*","(-?\d{1,10})"' -and
        # SCHED_S_TASK_RUNNING, SCHED_S_TASK_HAS_NOT_RUN, SCHED_S_TASK_QUEUED and their kin
        ([long]$Matches[1] -band -256) -ne 0x41300) {
        $Task.Result = $Matches[1]
    }
    $Task.Due = Get-Deadline 100
    if ($Task.Result -eq $before) { return $before }
    return ''
}

# Windows' own codes are known in hexadecimal.
function Format-Code([string]$Code) {
    if ($Code -like '-*') { return "$Code (0x$(([int]$Code).ToString('X8')))" }
    return $Code
}
