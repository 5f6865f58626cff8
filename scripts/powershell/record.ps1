# A run's record, and what follows from it. A run is a table: Path, Job and Id;
# Lines, and Record with the words of the first line of each kind; and whether
# its Supervisor, Payload and Launcher are alive, and it is Live.

function Read-Record([string]$Path) {
    $text = Read-Text "$Path\record"
    $run = @{
        Path = $Path; Size = $text.Length; Lines = @(); Record = @{}
        Job = [IO.Path]::GetFileName([IO.Path]::GetDirectoryName($Path))
        Id = [IO.Path]::GetFileName($Path).Substring(9)
        Supervisor = $false; Payload = $false; Launcher = $false; Live = $false
    }
    foreach ($match in [regex]::Matches($text, '(?m)^([!-~][ -~]*) \.\r?$')) {
        $line = $match.Groups[1].Value
        $run.Lines += $line
        $words = $line.Split([char]32)
        if (-not $run.Record[$words[0]]) { $run.Record[$words[0]] = $words }
    }
    return $run
}

# Wait-Record waits, but only until the record has changed. Its size is far
# cheaper to look at than its lines and their processes.
function Wait-Record([hashtable]$Run, [int]$Milliseconds) {
    $file = [IO.FileInfo]::new("$($Run.Path)\record")
    for ($look = 0; $look -lt 8; $look++) {
        [Threading.Thread]::Sleep([Math]::Max(1, [int]($Milliseconds / 8)))
        $file.Refresh()
        if ($file.Exists -and $file.Length -ne $Run.Size) { break }
    }
    Send-Pulse
}

# Get-Word returns a word of a record line, or nothing.
function Get-Word([hashtable]$Run, [string]$Kind, [int]$At = 1) {
    $words = $Run.Record[$Kind]
    if ($words -and $words.Length -gt $At) { return $words[$At] }
    return ''
}

function Test-Shared([Management.Automation.ErrorRecord]$Failure) {
    return ($Failure.Exception.GetBaseException().HResult -band 0xFFFF) -eq 32
}

# Writers exclude each other, which makes an append atomic. The record is never
# created here, so a late writer cannot bring a removed run back.
function Add-Record([string]$Path, [string]$Line) {
    for ($attempt = 0; ; $attempt++) {
        try {
            $file = [IO.File]::Open("$Path\record", 'Open', 'ReadWrite', 'Read,Delete')
            break
        } catch {
            if ($attempt -ge 1000 -or -not (Test-Shared $_)) { throw }
            [Threading.Thread]::Sleep(10)
        }
    }
    try {
        if ($file.Length) {
            $file.Position = $file.Length - 1
            if ($file.ReadByte() -ne 10) { $Line = "`n$Line" }
        }
        $bytes = $Utf8.GetBytes("$Line .`n")
        $file.Write($bytes, 0, $bytes.Length)
    } finally {
        $file.Dispose()
    }
}

# Request-Line says whether Line is the first of its kind.
function Request-Line([string]$Path, [string]$Line) {
    Add-Record $Path $Line
    return ((Read-Record $Path).Record[$Line.Split([char]32)[0]] -join ' ') -ceq $Line
}

function Read-Run([string]$Path) {
    $run = Read-Record $Path
    while (-not $run.Record['exit']) {
        $owned = [bool]$run.Record['supervisor']
        $run.Supervisor = Test-Alive $run.Record['supervisor']
        $run.Payload = Test-Alive $run.Record['payload']
        $run.Launcher = -not $owned -and (Test-Alive $run.Record['launcher'])
        $run.Live = $run.Supervisor -or $run.Payload -or $run.Launcher
        if ($run.Supervisor -or $run.Launcher) { break }
        if (-not $owned -and $run.Record['launcher']) {
            try { Add-Record $Path 'supervisor void' } catch {
                # A full disk must not keep anyone from looking.
            }
        }
        # A process may have written its last line just before it was found dead.
        $again = Read-Record $Path
        if ($again.Lines.Length -eq $run.Lines.Length) { break }
        $run = $again
    }
    return $run
}

# A run that is still being made is not listed.
function Test-Listed([hashtable]$Run) { return $Run.Lines.Length -or [IO.File]::Exists("$($Run.Path)\heartbeat") }

# Get-Run returns a job's runs, oldest first.
function Get-Run([string]$JobFolder) {
    foreach ($folder in Get-Folder $JobFolder) {
        if ($folder -notmatch '\\\d{8}-[^\\]+$') { continue }
        $run = Read-Run $folder
        if (Test-Listed $run) { $run }
    }
}

function Test-Waiting([hashtable]$Run) { return $Run.Live -and -not $Run.Record['payload'] }

# Get-Ahead returns the runs in a run's "ahead" that are still live.
function Get-Ahead([string]$Path) {
    $jobs = [IO.Path]::GetDirectoryName([IO.Path]::GetDirectoryName($Path))
    foreach ($match in [regex]::Matches((Read-Text "$Path\ahead"), '([\w.-]+)/(\d{8}-\S+)')) {
        $other = Read-Run "$jobs\$($match.Groups[1].Value)\$($match.Groups[2].Value)"
        if ($other.Live) { $other }
    }
}
