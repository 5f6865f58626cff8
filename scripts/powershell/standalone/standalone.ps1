# The launcher that castoff script prints. No client reads its reply, so it keeps
# the lines, in place of core/reply.ps1, and says in words what they come to.

$ReplyLines = @{}

function Send-Line([string]$Line) {
    $kind, $text = $Line -split ' ', 2
    if ($kind -eq 'warn') { Write-Message "warning: $text" } else { $ReplyLines[$kind] = [string]$text }
}

function Send-Block([hashtable]$Run, [string[]]$Tail) {
    $ReplyLines['run'] = $Run
    $ReplyLines['tail'] = $Tail
}

function Send-Pulse { }

# What reads a launcher's output expects UTF-8, whatever the console's code page is.
$Errors = if ([Console]::IsErrorRedirected) { [IO.StreamWriter]::new([Console]::OpenStandardError(), $Utf8) } else { [Console]::Error }

function Write-Text([string]$Text, [IO.TextWriter]$To = $Errors) {
    $To.WriteLine([string]($Text -replace '[\x00-\x08\x0A-\x1F\x7F-\x9F]', '?'))
    $To.Flush()
}

function Write-Message([string]$Text) { Write-Text "castoff: $($Request['name']): $Text" }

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
    $secrets = @(Get-List secrets)
    $hashed = @(foreach ($entry in $entries) { if ($secrets -notcontains $entry.Split([char]'=')[0]) { $entry } })
    $Request['key'] = Get-Hash "$($Request['hash'])`n$(Join-List $hashed)"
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

# Write-Outputs shows the lines of the file, whose byte order mark tells its encoding.
function Write-Outputs([string]$Path) {
    try { $text = [IO.StreamReader]::new((Read-Output $Path)).ReadToEnd() } catch { return Write-Message 'warning: CASTOFF_OUTPUT cannot be read' }
    if (-not $text) { return }
    $to = [Console]::Out
    if ([Console]::IsOutputRedirected) { $to = [IO.StreamWriter]::new([Console]::OpenStandardOutput(), $Utf8) }
    foreach ($line in $text -replace '\r?\n\z' -split '\r?\n') { Write-Text "  > $line" $to }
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
        if ($run.Supervisor -and 'retry', 'reboot' -contains $run.Pause) { $details += ", about to $($run.Pause)" }
        $details += ", $(Get-Word $run supervisor 3)"
        if ('stopped', 'timed_out', 'lost' -contains $name) { $code = 1 }
        if ($name -eq 'failed') {
            if ((Get-Word $run exit) -ne '-') { $name += " with exit code $(Get-Word $run exit)" }
            $code = 1
            if ((Get-Word $run exit) -match '^\d{1,3}$' -and [int]$Matches[0] -le 255) { $code = [int]$Matches[0] }
        }
    }
    if ($Request['details'] -match '^id=(\w+)') { $details += ", request $($Matches[1])" }
    [Console]::Out.WriteLine("castoff: $($Request['name']): $outcome, $name ($details)")
    if ($run) { Write-Outputs $run.Path }
    return $code
}

function Write-Probe([string]$Probe) {
    $code, $said = $Probe -split ' ', 2
    if ($said -and -not $Request['hide_tail']) { $code += ": $($said.Substring(0, [Math]::Min(500, $said.Length)))" }
    Write-Message "the --ready command last exited with $code"
}

function Invoke-Standalone([scriptblock]$Verb) {
    $reply = $ReplyLines
    Invoke-Call $Verb
    $code = 125
    if ($reply['outcome']) { $code = Write-Result $reply }
    if ($reply['probe']) { Write-Probe $reply['probe'] }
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
        if ($reply['hint']) { Write-Text "hint: $($reply['hint'])" }
        $code = 125
    }
    # A launcher cannot mask the secrets in a log.
    if (-not $Request['hide_tail']) { foreach ($line in $reply['tail']) { Write-Text "  | $line" } }
    elseif ($code -and $reply['run']) { Write-Message "its log is $($reply['run'].Path)\log" }
    exit $code
}
