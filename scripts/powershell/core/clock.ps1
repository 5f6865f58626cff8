# Telling the time, and waiting.

# Hundredths of a second since boot, the same in every process.
function Get-Clock {
    return [long]([Diagnostics.Stopwatch]::GetTimestamp() / ([Diagnostics.Stopwatch]::Frequency / 100.0))
}

function Get-Deadline([long]$Hundredths) { return (Get-Clock) + $Hundredths }

function Get-Time { return [long][Math]::Floor(([DateTime]::UtcNow.Ticks - 621355968000000000) / 1e7) }

function Get-WriteTime([IO.FileSystemInfo]$Entry) { return [long][Math]::Floor(($Entry.LastWriteTimeUtc.Ticks - 621355968000000000) / 1e7) }

# Every wait goes through here, so that a call ticks and a supervisor beats.
function Wait-Moment([int]$Milliseconds) {
    [Threading.Thread]::Sleep($Milliseconds)
    Send-Pulse
}
