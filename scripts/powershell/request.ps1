# The request: named strings, followed in $Reader by the bytes of any files.
# It is data from first to last, so no part of it reaches a script block log.
# $Mark, $Source, $Key, $Reader and $Shared come from receive.ps1.
Set-StrictMode -Version 2

$Utf8 = [Text.UTF8Encoding]::new($false)
$Request = @{}
# What functions change. Scope modifiers mean different things under different callers.
$State = @{ Api = $null; Store = $null; Unsure = $false; Persist = $false; Pulse = 0 }

function New-Cipher([string]$Secret) {
    $aes = [Security.Cryptography.Aes]::Create()
    $aes.Key = [Convert]::FromBase64String($Secret)
    # A key is used once, so the vector can be fixed.
    $aes.IV = [byte[]]::new(16)
    return $aes
}

function Read-Request {
    $from = $Reader
    if ($Key) {
        $stream = $Reader.BaseStream
        $plain = (New-Cipher $Key).CreateDecryptor().TransformFinalBlock($stream.GetBuffer(), $stream.Position, $stream.Length - $stream.Position)
        $from = [IO.BinaryReader]::new([IO.MemoryStream]::new($plain))
    }
    while ($name = $from.ReadString()) { $Request[$name] = $from.ReadString() }
    $State.Files = $from
}

# Each item of a list ends in a NUL.
function Get-List([string]$Name) {
    $items = ([string]$Request[$Name]).Split([char]0)
    for ($i = 0; $i -lt $items.Length - 1; $i++) { $items[$i] }
}

function Join-List([string[]]$Items) {
    if (-not $Items) { return '' }
    return ($Items -join "`0") + "`0"
}

# Exit-Call ends the call with one of the protocol's errors.
function Exit-Call([string]$Code, [string]$Text, [string]$Hint) {
    $failure = [ApplicationException]::new($Text)
    $failure.Data['code'] = $Code
    $failure.Data['hint'] = $Hint
    throw $failure
}

function Get-Cause([Management.Automation.ErrorRecord]$Failure) {
    return $Failure.Exception.GetBaseException().Message.Trim()
}

# Hundredths of a second since boot, the same in every process.
function Get-Clock {
    return [long]([Diagnostics.Stopwatch]::GetTimestamp() / ([Diagnostics.Stopwatch]::Frequency / 100.0))
}

function Get-Deadline([long]$Milliseconds) { return (Get-Clock) + [long]($Milliseconds / 10) }

function Get-Time { return [long][Math]::Floor(([DateTime]::UtcNow.Ticks - 621355968000000000) / 1e7) }

# Every wait goes through here, so that a call ticks and a supervisor beats.
function Wait-Moment([int]$Milliseconds) {
    [Threading.Thread]::Sleep($Milliseconds)
    Send-Pulse
}
