# What a job's runs are to a launch.

# Read-History returns a table of the job's Folder, its Runs and their highest Number. Rivals are the runs that are live,
# or services with daemons. Latest is the folder of the latest run, which rm may have taken, and Own that of this launch's, if an
# earlier try made it. Runs that came to nothing are cleared away.
function Read-History([string]$JobFolder, [string]$Digest) {
    $history = @{ Folder = $JobFolder; Runs = @(); Number = 0; Rivals = @(); Latest = ''; Own = '' }
    if ($last = Read-Last $JobFolder) {
        $history.Number = [int]$last.Substring(0, 8)
        $history.Latest = "$JobFolder\$last"
    }
    foreach ($folder in Get-Folder $JobFolder) {
        if ($folder -notmatch '\\(\d{8})-[^\\]+$') { continue }
        $history.Number = [Math]::Max($history.Number, [int]$Matches[1])
        $run = Read-Run $folder
        if ($run.Id -ceq $Request['run'] -and $run.Lines.Length) {
            # An earlier attempt at this launch may be stuck on its dead connection.
            if (-not $run.Record['supervisor']) { Add-Record $folder 'supervisor void' }
            $run = Read-Run $folder
            if ((Get-Word $run supervisor) -ne 'void') { $history.Own = $folder; break }
        }
        if ($Request['ready']) { Set-Serving $run $Digest }
        $history.Runs += $run
        if ($run.Live -or (Test-Serving $run)) { $history.Rivals += $run }
        elseif ((Test-Damaged $run) -and ($left = @(Get-RunPid $run)).Length) {
            Exit-Call refused "run $($run.Id) still has processes (such as $($left[0])), but its record is damaged" 'stop them first, with castoff stop'
        } elseif ((Get-Word $run supervisor) -eq 'void' -or -not (Test-Listed $run)) {
            Clear-Run $run
            continue
        }
        if (-not (Test-Cancelled $run) -and $folder -gt $history.Latest) { $history.Latest = $folder }
    }
    return $history
}

# Set-Serving has this launch's --ready speak for a run of the same request, and for one of an earlier release, which did not record it.
function Set-Serving([hashtable]$Run, [string]$Digest) {
    if ($Run.Record['service'] -or -not $Run.Record['created']) { return }
    if ((Get-Word $Run request) -ne $Digest -and (Read-About $Run.Path)[2]) { return }
    $Run.Record['service'] = @('service')
    if (-not $DirectoryState.ReadOnly) { Add-Record $Run.Path 'service' }
}

function Clear-Run([hashtable]$Run) {
    if ($DirectoryState.ReadOnly -or (Test-Held $Run)) { return }
    try { if (Test-Listed $Run) { Remove-Run $Run.Path } else { [void](Remove-Unlisted $Run.Path) } } catch {
        # Something has one of its files open. The next launch tries again.
    }
}

# Assert-Unpruned is for a retry that has not found its run. That run can only
# have been pruned if 10 others have ended since the first attempt.
function Assert-Unpruned([hashtable[]]$Runs) {
    $boot = Get-Boot
    $since = (Get-Clock) - [long]$Request['retry']
    $count = 0
    foreach ($run in $Runs) {
        if ($run.Live) { continue }
        $ended = [long]::MaxValue
        if ((Get-Word $run created 2) -ne $boot) { $ended = 0 }
        elseif ((Get-Word $run exit 3) -match '^\d{1,18}$') { $ended = [long]$Matches[0] }
        if ($ended -ge $since) { $count++ }
    }
    if ($count -ge 10) { Exit-Call unknown "run $($Request['run']) may have run already, and been pruned by later runs" }
}
