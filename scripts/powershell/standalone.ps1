# The launcher that castoff script prints. No client reads its reply, so it keeps
# the lines, and says in words what they come to.

function Send-Line([string]$Line) {
    $kind, $text = $Line -split ' ', 2
    if ($kind -eq 'warn') { Write-Message "warning: $text" } else { $State.Reply[$kind] = [string]$text }
}

function Send-Block([hashtable]$Run, [string[]]$Tail) {
    $State.Reply['run'] = $Run
    $State.Reply['tail'] = $Tail
}

function Send-Pulse { }

function Format-Text([string]$Text) { return $Text -replace '[\x00-\x08\x0A-\x1F\x7F-\x9F]', '?' }

function Write-Message([string]$Text) { [Console]::Error.WriteLine((Format-Text "castoff: $($Request['name']): $Text")) }

# Complete-Request adds what only the host knows: the run's id, and bare -e variables.
function Complete-Request {
    $Request['run'] = [Guid]::NewGuid().ToString('N').Substring(16)
    $entries = @(foreach ($entry in Get-List env) {
            if ($entry.Contains('=')) { $entry; continue }
            $value = [Environment]::GetEnvironmentVariable($entry)
            if ($null -eq $value) { Exit-Call refused "the variable $entry is not set" 'set it before this launcher runs' }
            "$entry=$value"
        })
    $Request['env'] = Join-List $entries
    $Request['key'] = Get-Hash "$($Request['hash'])`n$($Request['env'])"
}

function Get-RunState([hashtable]$Run) {
    if (-not (Test-Over $Run)) {
        if ($place = Get-Place $Run) { return "position $([int]$place.Split([char]32)[1] + 1)" }
        return 'running'
    }
    if ($cause = Get-StopCause $Run) { return $cause }
    if (-not $Run.Record['exit']) { return 'lost' }
    if (Test-Succeeded $Run) { return 'succeeded' }
    return 'failed'
}

# Write-Result prints the result line, and returns the exit code that the run calls for.
function Write-Result([hashtable]$Reply) {
    $outcome, $id = $Reply['outcome'] -split ' '
    $run = $Reply['run']
    $name = 'succeeded'
    $details = "run $id"
    $code = 0
    if ($outcome -ne 'skipped') {
        $name = Get-RunState $run
        if ($outcome -eq 'queued' -and (Get-Word $run payload 2)) { $outcome = 'started' }
        if (Get-Word $run payload 2) { $details += ", pid $(Get-Word $run payload)" }
        $details += ", $(Get-Word $run supervisor 3)"
        if ('stopped', 'timed_out', 'lost' -contains $name) { $code = 1 }
        if ($name -eq 'failed') {
            if ((Get-Word $run exit) -ne '-') { $name += " with exit code $(Get-Word $run exit)" }
            $code = 1
            if ((Get-Word $run exit) -match '^\d{1,3}$' -and [int]$Matches[0] -le 255) { $code = [int]$Matches[0] }
        }
    }
    [Console]::Out.WriteLine("castoff: $($Request['name']): $outcome, $name ($details)")
    return $code
}

function Invoke-Standalone {
    $reply = $State.Reply = @{}
    Invoke-Call { Complete-Request; Invoke-Launch }
    $code = 125
    if ($reply['outcome']) { $code = Write-Result $reply }
    if ($reply['ready'] -eq 'timeout') {
        $left = 'the job is left running'
        if ($reply['run'].Record['exit']) { $left = 'the payload has ended, and anything that it started is left running' }
        Write-Message "not ready within the start timeout; $left"
        $code = 124
    }
    if (-not $reply.ContainsKey('done')) {
        $kind, $text = $reply['error'] -split ' ', 2
        if ($kind -eq 'unknown') { $text += "; run $($Request['run']) may have started" }
        Write-Message $text
        if ($reply['hint']) { [Console]::Error.WriteLine("hint: $($reply['hint'])") }
        $code = 125
    }
    foreach ($line in $reply['tail']) { [Console]::Error.WriteLine((Format-Text "  | $line")) }
    exit $code
}
