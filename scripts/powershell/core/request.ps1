# The request: named strings, followed in $Reader by the bytes of any files.
# internal/host/protocol/fields.go lists them. Durations are in hundredths of a second.
# It is data from first to last, so no part of it reaches a script block log.
# $Mark, $Source, $Key, $Reader and $Shared come from receive.ps1.
Set-StrictMode -Version 2

$Utf8 = [Text.UTF8Encoding]::new($false)
$Blocked = 'blocked by antivirus software'
$Request = @{}
# Files reads the bytes that follow the fields.
$RequestState = @{ Files = $null }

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
    $RequestState.Files = $from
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
    $cause = $Failure.Exception.GetBaseException()
    # ERROR_VIRUS_INFECTED and ERROR_VIRUS_DELETED
    if (0x800700E1, 0x800700E2 -contains $cause.HResult) { return "${Blocked}: $($cause.Message.Trim())" }
    return $cause.Message.Trim()
}
