# A run's processes: the members of a named job object, "tree job NAME" in the record.

# The job object has no limits: closing it kills nothing, and nothing can break
# away from it. Its name is global, so that another logon can open it.
function New-Tree([string]$Login) {
    $name = "Global\castoff-$([Guid]::NewGuid())"
    # It would get its creator's integrity level, and SYSTEM's keeps even administrators from ending it.
    $label = ''
    if ($Request['system'] -or (Get-Login) -eq 'S-1-5-18') { $label = 'S:(ML;;NW;;;HI)' }
    $handle = (Get-Win32)::CreateJobObjectW((New-Security "$(Get-PrivateSddl $Login)$label"), $name)
    if ($handle -eq [IntPtr]::Zero) { throw "cannot create a job object: $(Get-Win32Error)" }
    return @{ Name = $name; Handle = $handle }
}

# Test-Damaged says that a run has lost its record. Its file "tree" still names the job object.
function Test-Damaged([hashtable]$Run) { return -not $Run.Record['created'] }

# Open-Tree returns the job object, or zero if nothing holds it any more.
function Open-Tree([hashtable]$Run, [switch]$ToEnd) {
    $name = Get-Word $Run tree 2
    if (Test-Damaged $Run) { $name = Read-Text "$($Run.Path)\tree" }
    if (-not $name) { return [IntPtr]::Zero }
    $api = Get-Win32
    # The right to query, which a lower integrity level has too, and the right to terminate.
    $rights = 4
    if ($ToEnd) { $rights += 8 }
    $tree = $api::OpenJobObjectW($rights, $false, $name)
    if ($tree -eq [IntPtr]::Zero -and $api::LastError -ne 2) {
        Exit-Call refused "cannot reach the processes of run $($Run.Id): $(Get-Win32Error)" 'log in as the user who started it, or as an administrator'
    }
    return $tree
}

# Get-TreePid lists at most a thousand pids.
function Get-TreePid([IntPtr]$Tree) {
    if ($Tree -eq [IntPtr]::Zero) { return }
    $api = Get-Win32
    $list = [byte[]]::new(8 + 1000 * [IntPtr]::Size)
    if (-not $api::QueryInformationJobObject($Tree, 3, $list, $list.Length, [IntPtr]::Zero) -and $api::LastError -ne 234) {
        throw "cannot list a run's processes: $(Get-Win32Error)"
    }
    for ($i = [BitConverter]::ToInt32($list, 4) - 1; $i -ge 0; $i--) { [BitConverter]::ToInt32($list, 8 + $i * [IntPtr]::Size) }
}

# Get-RunPid returns the pids of a run's payload and of all that it started.
function Get-RunPid([hashtable]$Run) {
    $tree = Open-Tree $Run
    if ($tree -ne [IntPtr]::Zero) {
        try { Get-TreePid $tree } finally { [void](Get-Win32)::CloseHandle($tree) }
    } elseif (Test-Alive $Run.Record['payload']) {
        [int](Get-Word $Run payload)
    }
}

function Stop-Pid([int]$Id, [string]$Start) {
    $api = Get-Win32
    $process = $api::OpenProcess(1, $false, $Id)
    if ($process -eq [IntPtr]::Zero) { return }
    # While the handle is open, the pid cannot pass to another process.
    if ((Get-Start $Id) -eq $Start) { [void]$api::TerminateProcess($process, 1) }
    [void]$api::CloseHandle($process)
}

# Stop-Tree gives a run whose "stop" line is written until the deadline to end,
# kills what is left, and returns the pids that survive. The request to end is a
# Ctrl-C, which only the supervisor can send, as it shares the payload's console.
function Stop-Tree([hashtable]$Run, [long]$Deadline) {
    # Held throughout: the name goes with the last handle, before the last process may have.
    $tree = Open-Tree $Run -ToEnd
    try {
        while (@(Get-RunPid $Run).Length -and (Get-Clock) -lt $Deadline -and (Test-Alive $Run.Record['supervisor'])) { Wait-Moment 100 }
        $Deadline = Get-Deadline 3000
        while (($left = @(Get-RunPid $Run)).Length -and (Get-Clock) -lt $Deadline) {
            if ($tree -ne [IntPtr]::Zero) { [void](Get-Win32)::TerminateJobObject($tree, 1) }
            else { Stop-Pid $left[0] (Get-Word $Run payload 2) }
            Wait-Moment 50
        }
    } finally {
        if ($tree -ne [IntPtr]::Zero) { [void](Get-Win32)::CloseHandle($tree) }
    }
    try {
        foreach ($id in $left) { Add-Record $Run.Path "survivor $(Get-Identity $id)" }
        Add-Record $Run.Path 'swept'
    } catch {
        # The processes matter more than the record, on a full disk or in a deleted folder.
    }
    return $left
}
