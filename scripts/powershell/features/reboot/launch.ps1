# --reboots, in the launcher: whether this login and this request allow it.

# Assert-Program refuses a program that someone else could replace, or put a library beside.
function Assert-Program([string]$Program) {
    $parts = @(Get-Lineage $Program)
    for ($i = 0; $i -lt $parts.Length; $i++) {
        # Further up, adding an entry does no harm.
        if ($i -lt 2) { $writer = Find-Writer $parts[$i] } else { $writer = Find-Writer $parts[$i] 0x100D0040 }
        if ($writer) {
            Exit-Call refused "--reboots has an elevated task run $Program at boot, and $writer can change $($parts[$i]) without being elevated" `
                'upload it as the script or with --file, or install it where only administrators can write'
        }
    }
}

# Initialize-Hook refuses, or adds the boot hook's task to the request.
function Initialize-Hook([string]$Path) {
    if (-not (Test-Elevated)) { Exit-Call refused '--reboots needs an elevated administrator' 'log in as an administrator, or leave out --reboots' }
    if ($Request['login'] -and -not $Request['system']) {
        Exit-Call refused '--reboots with --login would have an elevated task run a profile that the user can change' 'leave out --login, or add --system'
    }
    $vault = Get-Vault $Path
    Assert-Parent ([IO.Path]::GetDirectoryName($vault))
    if ($link = Find-Link $Path, $Request['cwd']) {
        Exit-Call refused "--reboots follows no link at boot, and $link is one" 'name the folder that it leads to, with --dir or --cwd'
    }
    foreach ($folder in $Path, $Request['cwd']) {
        # DRIVE_REMOTE
        if ($folder.StartsWith('\\') -or (Get-Win32)::GetDriveTypeW($folder.Substring(0, 3)) -eq 4) {
            Exit-Call refused "a boot hook has no credentials for the network, so --reboots cannot use $folder" 'name a local folder, with --dir or --cwd'
        }
    }
    $interpreter = @(Get-List interpreter)
    if ($interpreter.Length) { Assert-Program (Find-Program $interpreter[0]) }
    if ($Request['program']) { Assert-Program (Find-Program $Request['program']) }
    $script = "&{$($Request['hook'])} $(Format-Literal $vault)"
    $Request['hook_task'] = Get-TaskXml "-NoProfile $ShellOptions -EncodedCommand $(ConvertTo-Encoded $script)" -AtBoot
}

# Send-Casualty names the jobs that a reboot would end, and not wait for.
function Send-Casualty {
    $names = @(foreach ($job in Get-Job '') {
            foreach ($run in Get-Run $job) {
                # This job's runs will have ended before this one starts, and so will those that share its one slot.
                if ($run.Job -ceq $Request['name']) { continue }
                if ($run.Live -and $Request['group'] -and $Request['slots'] -eq '1' -and (Get-Word $run group) -ceq $Request['group']) { continue }
                if (($run.Live -and ($Request['force_reboot'] -or $run.Record['service'])) -or (Test-Serving $run)) { $run.Job; break }
            }
        })
    if ($names.Length) { Send-Line "warn a reboot that this job asks for would end other live jobs: $($names -join ', ')" }
}
