# Reading a log that its payload has open. With --log-limit it is in two parts:
# log.START-END has those bytes of the output, and log has the rest.

# One character for each byte, so that offsets in text are offsets in the log.
$Latin1 = [Text.Encoding]::GetEncoding(28591)

# Find-Part returns the older part's File, if there is one, its Start, and the Split where log begins.
function Find-Part([string]$Path) {
    $part = @{ File = ''; Start = [long]0; Split = [long]0 }
    try { $files = [IO.Directory]::GetFiles($Path, 'log.*-*') } catch { if (Test-Entry $Path) { throw } else { return $part } }
    foreach ($file in $files) {
        if ($file -match '\.(\d{1,18})-(\d{1,18})$' -and [long]$Matches[2] -gt $part.Split) {
            $part = @{ File = $file; Start = [long]$Matches[1]; Split = [long]$Matches[2] }
        }
    }
    return $part
}

# Open-Log adds the streams Older and Newer, and the offset of the End. It starts over if the log moves on meanwhile.
function Open-Log([string]$Path) {
    while ($true) {
        $log = Find-Part $Path
        $log.Older = $log.Newer = [IO.Stream]::Null
        $failure = $null
        try {
            if ($log.File) { $log.Older = Open-Reader $log.File }
            $log.Newer = Open-Reader "$Path\log"
        } catch { $failure = $_ }
        $log.End = $log.Split + $log.Newer.Length
        $steady = (Find-Part $Path).Split -eq $log.Split
        if ($steady -and -not $failure) { return $log }
        Close-Log $log
        if ($steady) { throw $failure }
    }
}

function Close-Log([hashtable]$Log) { foreach ($part in $Log.Older, $Log.Newer) { $part.Dispose() } }

function Test-Deleted([hashtable]$Log) { return -not $Log.File -and $Log.Newer -isnot [IO.FileStream] }

# Read-Log returns Count bytes as text, or as many as there are.
function Read-Log([hashtable]$Log, [long]$Offset, [int]$Count) {
    $buffer = [byte[]]::new($Count)
    $filled = 0
    if ($Offset -lt $Log.Split) {
        $Log.Older.Position = $Offset - $Log.Start
        $filled = $Log.Older.Read($buffer, 0, [Math]::Min([long]$Count, $Log.Split - $Offset))
    }
    if ($Offset + $filled -ge $Log.Split) {
        $Log.Newer.Position = $Offset + $filled - $Log.Split
        $filled += $Log.Newer.Read($buffer, $filled, $Count - $filled)
    }
    return $Latin1.GetString($buffer, 0, $filled)
}

# Find-Tail returns the offset of the last Count lines, or Floor if they start before it.
function Find-Tail([hashtable]$Log, [long]$Count, [long]$Floor) {
    $end = $Log.End
    if ($Count -eq 0) { return $end }
    # The last line's own newline starts no line.
    $end--
    while ($end -gt $Floor) {
        $start = [Math]::Max($Floor, $end - 65536)
        $text = Read-Log $Log $start ($end - $start)
        $at = $text.Length
        while ($at -gt 0 -and ($at = $text.LastIndexOf([char]10, $at - 1)) -ge 0) {
            if (--$Count -eq 0) { return $start + $at + 1 }
        }
        $end = $start
    }
    return $Floor
}

function Get-Tail([string]$Path, [int]$Count = 10) {
    $log = Open-Log $Path
    try {
        $start = Find-Tail $log $Count ([Math]::Max($log.Start, $log.End - 4096 * $Count))
        $text = $Utf8.GetString($Latin1.GetBytes((Read-Log $log $start ($log.End - $start))))
        if ($text) { return $text -replace '\r?\n\z' -split '\r?\n' }
    } finally {
        Close-Log $log
    }
}
