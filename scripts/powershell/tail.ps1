# Reading a log that its payload has open.

# One character for each byte, so that offsets in text are offsets in the file.
$Latin1 = [Text.Encoding]::GetEncoding(28591)

# Open-Log returns an empty stream for a log that is not there.
function Open-Log([string]$Path) {
    try {
        return [IO.File]::Open("$Path\log", 'Open', 'Read', 'ReadWrite,Delete')
    } catch {
        if ([IO.File]::Exists("$Path\log")) { throw }
        return [IO.Stream]::Null
    }
}

# Find-Tail returns the offset of the last Count lines, or Floor if they start before it.
function Find-Tail([IO.Stream]$Log, [long]$Count, [long]$Floor) {
    $end = $Log.Length
    if ($Count -eq 0) { return $end }
    # The last line's own newline starts no line.
    $end--
    $buffer = [byte[]]::new(65536)
    while ($end -gt $Floor) {
        $start = [Math]::Max($Floor, $end - $buffer.Length)
        $Log.Position = $start
        $text = $Latin1.GetString($buffer, 0, $Log.Read($buffer, 0, $end - $start))
        $at = $text.Length
        while ($at -gt 0 -and ($at = $text.LastIndexOf([char]10, $at - 1)) -ge 0) {
            if (--$Count -eq 0) { return $start + $at + 1 }
        }
        $end = $start
    }
    return $Floor
}

function Get-Tail([string]$Path) {
    $log = Open-Log $Path
    try {
        $buffer = [byte[]]::new(8192)
        $log.Position = Find-Tail $log 10 ([Math]::Max([long]0, $log.Length - $buffer.Length))
        $text = $Utf8.GetString($buffer, 0, $log.Read($buffer, 0, $buffer.Length))
        if ($text) { return $text -replace '\r?\n\z' -split '\r?\n' }
    } finally {
        $log.Dispose()
    }
}
