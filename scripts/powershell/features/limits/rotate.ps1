# The relay of a run with --log-limit. It ends when nothing holds its pipe open.

# Seen is the end of the output so far.
$RotateState = @{ Seen = '' }

# Move-Log makes the log the older part. It leaves the log as it is while something has that locked.
function Move-Log([string]$Path, [long]$Size) {
    $start = (Find-Part $Path).Split
    $part = "$Path\log.$start-$($start + $Size)"
    try {
        [IO.File]::Move("$Path\log", $part)
        (Open-Writer "$Path\log" OpenOrCreate 'ReadWrite,Delete').Dispose()
        foreach ($file in [IO.Directory]::GetFiles($Path, 'log.*-*')) { if ($file -ne $part) { [IO.File]::Delete($file) } }
    } catch {
        # The next piece tries again.
    }
}

# Write-Piece returns how many bytes the log has room for afterwards. It is opened for each
# piece, since the supervisor adds lines too, and an open file keeps a folder from being removed.
function Write-Piece([string]$Path, [byte[]]$Bytes, [long]$Half) {
    $log = [IO.File]::Open("$Path\log", 'Append', 'Write', 'ReadWrite,Delete')
    try {
        $log.Write($Bytes, 0, $Bytes.Length)
        $size = $log.Length
    } finally {
        $log.Dispose()
    }
    if ($size -lt $Half) { return $Half - $size }
    Move-Log $Path $size
    return $Half
}

# Find-Wanted notes the text of --ready log:, which may be gone before the launcher looks.
function Find-Wanted([string]$Path, [byte[]]$Bytes, [string]$Wanted) {
    $sought = $Latin1.GetString($Utf8.GetBytes($Wanted))
    $text = $RotateState.Seen + $Latin1.GetString($Bytes, 0, $Bytes.Length)
    if ($text.Contains($sought)) { [IO.File]::WriteAllText("$Path\ready", $Wanted) }
    $RotateState.Seen = $text.Substring([Math]::Max(0, $text.Length - $sought.Length + 1))
}

function Invoke-Relay {
    $ErrorActionPreference = 'Stop'
    $path = $Reader.ReadString()
    $limit = [long]$Reader.ReadString()
    $wanted = $Reader.ReadString()
    $name = $Reader.ReadString()
    $api = Get-Win32
    $ask = New-Signal "$name-ask"
    $done = New-Signal "$name-done"
    $room = $half = [long][Math]::Floor(($limit + 1) / 2)
    $count = [byte[]]::new(4)
    $pause = 0
    $lost = $false
    while ($true) {
        # Asked first, so that all that came before the question is counted.
        $asked = $ask.WaitOne($pause)
        if (-not $api::PeekNamedPipe($api::GetStdHandle(-10), [IntPtr]::Zero, 0, [IntPtr]::Zero, $count, [IntPtr]::Zero)) { return }
        $left = [BitConverter]::ToInt32($count, 0)
        if ($left) { $pause = 0 } else { $pause = 100 }
        while ($left -gt 0) {
            $bytes = $Reader.ReadBytes([Math]::Min([long]$left, $room))
            if (-not $bytes.Length) { return }
            $left -= $bytes.Length
            try {
                if ($wanted) { Find-Wanted $path $bytes $wanted }
                $room = Write-Piece $path $bytes $half
            } catch {
                try { if (-not $lost) { Add-Record $path 'gap'; $lost = $true } } catch {
                    # The payload must not wait for a disk that is full.
                }
            }
        }
        if ($asked) { [void]$done.Set() }
    }
}
