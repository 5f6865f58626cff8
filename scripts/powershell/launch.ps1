# The verb launch. docs/protocol.md gives the order of its steps.

function Exit-Unwritable([Management.Automation.ErrorRecord]$Failure) {
    if ($Failure.Exception.Data['code']) { throw $Failure }
    Exit-Call failed "cannot write to the job directory $($State.Root): $(Get-Cause $Failure)" 'free some space or mend its permissions, or name another with --dir'
}

# Each entry of the list "files" is "SIZE PATH"; a folder's size is -1.
function Write-Payload([string]$Path) {
    foreach ($folder in 'script', 'files') { [void][IO.Directory]::CreateDirectory("$Path\$folder") }
    foreach ($entry in Get-List files) {
        $at = $entry.IndexOf([char]32)
        $size = [int]$entry.Substring(0, $at)
        $file = "$Path\$($entry.Substring($at + 1))"
        if ($size -lt 0) { [void][IO.Directory]::CreateDirectory($file); continue }
        [IO.File]::WriteAllBytes($file, $State.Files.ReadBytes($size))
        if ([IO.FileInfo]::new($file).Length -ne $size) { throw "$file was cut short" }
        Send-Pulse
    }
}

# Start-Run takes a new run as far as its supervisor, or removes it.
function Start-Run([hashtable]$Claim, [string[]]$Methods) {
    $path = $Claim.Path
    try {
        $command = Get-PayloadCommand $path
        Write-Payload $path
        if ($Claim.Replaces.Length) {
            Assert-Ended (Stop-Run $Claim.Replaces)
            if ($Request['ready'] -and -not (Read-Record $path).Record['queued']) { Assert-Unready '; the run that this one was to replace has been stopped' }
        }
        $State.Deadline = Get-Deadline $Request['start-timeout']
        # The client's patience has to outlast this one's, or a task would be left behind.
        Send-Line 'busy 5'
        $State.Unsure = $true
        Start-Supervisor $path $Methods $command
        if ((Get-Word (Read-Record $path) supervisor) -eq 'void') { Exit-Call failed 'another call took the run away before it had a supervisor' }
    } catch {
        $failure = $_
        try {
            if (-not $State.Unsure -or (Request-Line $path 'supervisor void')) {
                $State.Unsure = $false
                Remove-Run $path
            }
        } catch {
            # The first failure is the one to report. The next reader voids the run.
        }
        Exit-Unwritable $failure
    }
}

# Confirm-Run returns the run once it has a heartbeat and has started or is
# queued, or once it is over.
function Confirm-Run([string]$Path) {
    while ($true) {
        $run = Read-Run $Path
        if (Test-Over $run) { return $run }
        if ($run.Supervisor -and ($run.Record['payload'] -or $run.Record['queued']) -and (Get-Beat $Path)) { return $run }
        if ((Get-Clock) -gt $State.Deadline) { Exit-Call unknown "run $($run.Id) did not start within the start timeout" 'allow more time with --start-timeout' }
        Wait-Record $run 300
    }
}

function Test-Succeeded([hashtable]$Run) { return (Get-Word $Run exit) -eq '0' -and -not (Get-StopCause $Run) }

# Get-StopCause returns stopped or timed_out, if that is how the run ended.
function Get-StopCause([hashtable]$Run) {
    if ((Get-Word $Run payload) -eq 'cancelled') { return 'stopped' }
    foreach ($line in $Run.Lines) {
        if ($line -match '^exit ') { break }
        if ($line -match '^stop (\S+)') { return $Matches[1] }
    }
    return ''
}

function Send-Result([hashtable]$Run, [switch]$Unready) {
    $tail = @()
    if ($Unready -or ((Test-Over $Run) -and -not (Test-Succeeded $Run))) { $tail = @(Get-Tail $Run.Path) }
    Send-Block $Run $tail
}

function Invoke-Launch {
    $State.Deadline = Get-Deadline $Request['start-timeout']
    Assert-Name $Request['name']
    $methods = @(Get-Method)
    # Started from PowerShell 7 by way of another program, 5.1 would load 7's modules, and fail.
    $env:PSModulePath = $env:PSModulePath -split ';' -notmatch '\\(PowerShell\\|Microsoft\.PowerShell_)' -join ';'
    $Request['cwd'] = Get-Path $Request['cwd']
    if (-not [IO.Directory]::Exists($Request['cwd'])) { Exit-Call refused "there is no folder $($Request['cwd']) on the host" 'name one that exists with --cwd' }
    Open-Directory
    [void](Get-PayloadCommand "$($State.Store)\jobs\$($Request['name'])\00000000-$($Request['run'])")
    if ($Request['ready']) { Initialize-Ready }

    do {
        try {
            New-Directory
            $lock = Enter-Lock
            try { $claim = Request-Run } finally { $lock.Dispose() }
        } catch { Exit-Unwritable $_ }
        if ($claim.Outcome -eq 'skipped') {
            if ($claim.Path) { Send-Block (Read-Run $claim.Path) }
            return Send-Line "outcome skipped $($claim.Id)"
        }
        if ($claim.Outcome -eq 'new') { Start-Run $claim $methods }
        $State.Unsure = $claim.Outcome -ne 'kept'
        $run = Confirm-Run $claim.Path
        # The launch that was to be kept may have come to nothing.
    } while ($claim.Outcome -eq 'kept' -and -not $run.Live -and -not $run.Record['payload'])

    if (-not $run.Record['payload'] -and -not $run.Record['exit'] -and (Test-Over $run)) {
        $State.Unsure = -not $run.Lines.Length
        Exit-Call failed 'the supervisor was ended before it started the payload' 'look for security software that ends processes, or try another --detach method'
    }
    $outcome = 'started'
    if ($claim.Outcome -eq 'kept') { $outcome = 'kept' }
    elseif (Test-Waiting $run) { $outcome = 'queued' }
    else {
        $settled = Get-Deadline $Request['settle']
        while (-not (Test-Over $run) -and (Get-Clock) -lt $settled) {
            Wait-Record $run ([Math]::Min([long]400, 10 * ($settled - (Get-Clock)) + 10))
            $run = Update-Run $run
        }
    }
    Send-Result $run
    Send-Line "outcome $outcome $($run.Id)"
    if ($Request['ready']) { Wait-Ready $run }
}
