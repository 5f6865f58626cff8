# Step 2 of a launch: deciding, under the lock, whether there is to be a new run.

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

# Get-Group returns the live runs of other jobs in the request's group.
function Get-Group([string]$JobFolder, [hashtable[]]$Own) {
    $group = $Request['group']
    if (-not $group) { return }
    $others = @(foreach ($folder in Get-Job) { if ($folder -cne $JobFolder) { Get-Run $folder } })
    foreach ($run in $others + $Own) {
        if (-not $run -or -not $run.Live -or (Get-Word $run group) -cne $group) { continue }
        if ((Get-Word $run group 2) -ne $Request['slots']) {
            $slots = Get-Word $run group 2
            Exit-Call refused "the group $group is live with $slots slots, not $($Request['slots'])" "pass --slots $slots, or wait until the group's runs have ended"
        }
        if ($run.Job -cne $Request['name']) { $run }
    }
}

function New-Run([string]$Path, [string]$Digest, [hashtable[]]$Ahead, [bool]$Queued) {
    $privilege = 'user'
    if ($Request['system']) { $privilege = 'system' }
    $lines = "created $(Get-Time) $(Get-Boot) .`nrequest $Digest $($Request['heartbeat']) $privilege .`n"
    if ($Request['group']) { $lines += "group $($Request['group']) $($Request['slots']) .`n" }
    if ($Queued) { $lines += "queued .`n" }
    $names = ''
    foreach ($run in $Ahead) { $names += "$($run.Job)/$([IO.Path]::GetFileName($run.Path))`n" }
    [void][IO.Directory]::CreateDirectory($Path)
    try {
        [IO.File]::WriteAllText("$Path\ahead", $names)
        [IO.File]::WriteAllText("$Path\log", '')
        [IO.File]::WriteAllText("$Path\record", '')
        Add-Record $Path "${lines}launcher $(Get-Identity $PID)"
    } catch {
        Remove-Run $Path
        throw
    }
}

# Request-Run returns a table: Outcome is new, retry, kept or skipped; Id is the
# run's, and Path its folder unless it is a skipped run that is no longer kept.
# The caller holds the lock.
function Request-Run {
    $name = $Request['name']
    $id = $Request['run']
    $policy = $Request['if-running']
    $job = "$($State.Store)\jobs\$name"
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
        elseif ((Get-Word $run supervisor) -eq 'void' -or -not (Test-Listed $run)) {
            try { Remove-Run $folder } catch {
                # Its launcher still has a file open, and will remove it itself.
            }
        }
    }

    $salt = (Read-Text "$job\salt").Trim()
    $salted = [bool]$salt
    if (-not $salted) { $salt = $id }
    # However the working folder was spelt, and nothing for the home.
    $elsewhere = " $($Request['cwd'].TrimEnd([char]92).ToLowerInvariant())"
    if ($elsewhere -eq " $((Get-Path '~').TrimEnd([char]92))") { $elsewhere = '' }
    $digest = Get-Hash "$salt $($Request['key'])$elsewhere`n"
    if ($policy -eq 'keep' -or ($Request['once'] -and $policy -ne 'fail')) {
        foreach ($run in $live) {
            if ((Get-Word $run request) -eq $digest -and -not $run.Record['stop'] -and (Get-Word $run payload) -ne 'cancelled') {
                return @{ Outcome = 'kept'; Id = $run.Id; Path = $run.Path }
            }
        }
    }
    if ($Request['once'] -and ($done = (Read-Text "$job\succeeded.$digest").Trim())) {
        $claim = @{ Outcome = 'skipped'; Id = $done; Path = '' }
        foreach ($run in $runs) { if ($run.Id -ceq $done) { $claim.Path = $run.Path } }
        return $claim
    }
    if ($live.Length -and 'keep', 'fail' -contains $policy) {
        $how = 'live'
        if ($live[0].Record['stop']) { $how = 'being stopped' }
        elseif ((Get-Word $live[0] request) -ne $digest) { $how = 'live with a different request' }
        Exit-Call refused "run $($live[0].Id) of $name is $how" 'pass --if-running replace or --if-running queue, or another --name'
    }

    $group = @(Get-Group $job $live)
    $ahead = $live + $group
    $blocking = $ahead
    if ($policy -eq 'replace') { $blocking = $group } else { $live = @() }
    $queued = -not (Test-Place $name $blocking -Soon)
    if ($Request['ready'] -and -not $queued -and -not $live.Length) { Assert-Unready }
    if (-not (Read-Text "$($State.Root)\format")) { [IO.File]::WriteAllText("$($State.Root)\format", "1`n") }
    [void][IO.Directory]::CreateDirectory($job)
    if (-not $salted) { [IO.File]::WriteAllText("$job\salt", "$salt`n") }
    $path = "$job\$($number.ToString('D8'))-$id"
    New-Run $path $digest $ahead $queued
    return @{ Outcome = 'new'; Id = $id; Path = $path; Replaces = $live }
}
