# Deciding, under the lock, whether there is to be a new run: the table "A second run" in docs/protocol.md.

function Get-Hash([string]$Text) {
    # The managed implementation throws where FIPS is enforced.
    $hash = [Security.Cryptography.SHA256CryptoServiceProvider]::new().ComputeHash($Utf8.GetBytes($Text))
    return [BitConverter]::ToString($hash).Replace('-', '').ToLowerInvariant()
}

function Assert-Name([string]$Name) {
    if ($Name -match '\.$|^(CON|PRN|AUX|NUL|COM\d|LPT\d)(\.|$)') {
        Exit-Call refused "Windows cannot keep a job called $Name" 'choose a name that is no device and does not end in a dot, with --name'
    }
}

# Get-Digest is the same however the working folder was spelt, and has nothing for the home.
function Get-Digest([string]$Salt) {
    $elsewhere = " $($Request['cwd'].TrimEnd([char]92).ToLowerInvariant())"
    if ($elsewhere -eq " $((Get-Path '~').TrimEnd([char]92))") { $elsewhere = '' }
    return Get-Hash "$Salt $($Request['key'])$elsewhere`n"
}

# Request-Run returns a table: Outcome is new, retry, kept or skipped; Id is the
# run's, and Path its folder unless it is a skipped run that is no longer kept.
# Obstacle, if any, is why no new run could start. The caller holds the lock.
function Request-Run([Management.Automation.ErrorRecord]$Obstacle) {
    $name = $Request['name']
    $id = $Request['run']
    $job = "$($DirectoryState.Store)\jobs\$name"
    if ([IO.Directory]::Exists($job) -and -not (Get-Job $name)) {
        Exit-Call refused "a job whose name differs from $name only in letter case exists, and Windows cannot keep the two apart" `
            'use the same letters as castoff status shows, or another --name'
    }
    $number = 1
    $runs = @()
    $live = @()
    foreach ($folder in Get-Folder $job) {
        if ($folder -notmatch '\\(\d{8})-[^\\]+$') { continue }
        $number = [int]$Matches[1] + 1
        $run = Read-Run $folder
        if ($run.Id -ceq $id -and $run.Lines.Length) {
            # An earlier attempt at this launch may be stuck on its dead connection.
            if (-not $run.Record['supervisor']) { Add-Record $folder 'supervisor void' }
            $run = Read-Run $folder
            if ((Get-Word $run supervisor) -ne 'void') { return @{ Outcome = 'retry'; Id = $id; Path = $folder } }
        }
        $runs += $run
        if ($run.Live) { $live += $run }
        elseif ((Test-Damaged $run) -and ($left = @(Get-RunPid $run)).Length) {
            Exit-Call refused "run $($run.Id) still has processes (such as $($left[0])), but its record is damaged" 'stop them first, with castoff stop'
        } elseif ((Get-Word $run supervisor) -eq 'void' -or -not (Test-Listed $run)) {
            if (Test-Held $run) { continue }
            try { Remove-Run $folder } catch {
                # Something has one of its files open. The next launch tries again.
            }
        }
    }
    if ($Request['retry']) { Assert-Unpruned $runs }

    $salt = (Read-Text "$job\salt").Trim()
    $salted = [bool]$salt
    if (-not $salted) { $salt = $id }
    $digest = Get-Digest $salt
    if ($claim = Find-Earlier $job $digest $runs $live) { return $claim }
    if ($Obstacle) { throw $Obstacle }

    $replaced = @()
    $staying = $live
    if ($Request['if_running'] -eq 'replace') { $replaced = $live; $staying = @() }
    $group = @(Get-Group $job $staying)
    $queued = -not (Test-Place $name ($staying + $group) -Soon)
    if ($Request['ready'] -and -not $queued -and -not $replaced.Length) { Assert-Unready }
    if ((Read-Text "$($DirectoryState.Root)\format") -notmatch '1') { [IO.File]::WriteAllText("$($DirectoryState.Root)\format", "1.1`n") }
    [void][IO.Directory]::CreateDirectory($job)
    if (-not $salted) { [IO.File]::WriteAllText("$job\salt", "$salt`n") }
    $path = "$job\$($number.ToString('D8'))-$id"
    New-Run $path $digest ($live + $group) $queued
    return @{ Outcome = 'new'; Id = $id; Path = $path; Replaces = $replaced }
}

# Find-Earlier returns the claim of a run that is kept or skipped, or refuses,
# or returns nothing if there is to be a new run.
function Find-Earlier([string]$JobFolder, [string]$Digest, [hashtable[]]$Runs, [hashtable[]]$Live) {
    $policy = $Request['if_running']
    $same = $null
    foreach ($run in $Live) { if ((Get-Word $run request) -eq $Digest -and -not $run.Record['stop']) { $same = $run } }
    if ($same) {
        if ($policy -eq 'keep' -or ($Request['once'] -and $policy -ne 'fail')) { return @{ Outcome = 'kept'; Id = $same.Id; Path = $same.Path } }
    } elseif ($Request['once'] -and ($id = Find-Success $JobFolder $Digest $Runs)) {
        $claim = @{ Outcome = 'skipped'; Id = $id; Path = '' }
        if (Test-Entry "$JobFolder\retained-$id") { $claim.Path = "$JobFolder\retained-$id" }
        foreach ($run in $Runs) { if ($run.Id -ceq $id) { $claim.Path = $run.Path } }
        return $claim
    }
    if ($Live.Length -and 'keep', 'fail' -contains $policy) {
        $how = 'live'
        if ($Live[0].Record['stop']) { $how = 'being stopped' }
        elseif ((Get-Word $Live[0] request) -ne $Digest) { $how = 'live with a different request' }
        Exit-Call refused "run $($Live[0].Id) of $($Request['name']) is $how" 'pass --if-running replace or --if-running queue, or another --name'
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

# Find-Success returns the id of the last run of this request that succeeded, or nothing.
function Find-Success([string]$JobFolder, [string]$Digest, [hashtable[]]$Runs) {
    # A marker that is damaged shows that writes were lost, whatever the records say.
    if (Test-Entry "$JobFolder\succeeded.$Digest") { return Read-Marker "$JobFolder\succeeded.$Digest" }
    $id = ''
    foreach ($run in $Runs) { if ((Get-Word $run request) -eq $Digest -and (Test-Succeeded $run)) { $id = $run.Id } }
    return $id
}
