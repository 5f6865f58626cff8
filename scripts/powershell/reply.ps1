# The reply: marked lines of ASCII, which no code page or outer shell can damage.

$Output = [Console]::OpenStandardOutput()

function Send-Line([string]$Line) {
    if ($Line -cmatch '[^ -$&-~]') {
        $escaped = [Text.StringBuilder]::new()
        foreach ($byte in $Utf8.GetBytes($Line)) {
            if ($byte -lt 32 -or $byte -gt 126 -or $byte -eq 37) { [void]$escaped.Append('%' + $byte.ToString('X2')) }
            else { [void]$escaped.Append([char]$byte) }
        }
        $Line = $escaped.ToString()
    }
    $bytes = $Utf8.GetBytes("::${Mark}:: $Line`n")
    $Output.Write($bytes, 0, $bytes.Length)
}

# .NET's console stream hides a broken pipe, which is the very thing a tick is to find.
function Send-Pulse {
    $now = Get-Clock
    if (-not $State.Pulse) { $State.Pulse = $now + 200 }
    if ($now -lt $State.Pulse) { return }
    $State.Pulse = $now + 200
    $api = Get-Win32
    $bytes = $Utf8.GetBytes("::${Mark}:: tick`n")
    if ($api::WriteFile($api::GetStdHandle(-11), $bytes, $bytes.Length, [byte[]]::new(4), [IntPtr]::Zero)) { return }
    if (-not $State.Persist) { Exit-Call unknown 'the client has gone' }
}

# Uploads stay behind when a connection dies before its command is sent.
function Remove-StaleUpload {
    try {
        foreach ($file in [IO.Directory]::GetFiles([IO.Path]::GetDirectoryName($Source), '.castoff-request-*')) {
            if ([IO.File]::GetLastWriteTimeUtc($file) -lt [DateTime]::UtcNow.AddHours(-1)) { [IO.File]::Delete($file) }
        }
    } catch {
        # Another call is sweeping too.
    }
}

function Invoke-Call([scriptblock]$Verb) {
    Send-Line 'hello 1 windows'
    try {
        Read-Request
        if (-not $Prefix) { Remove-StaleUpload }
        & $Verb
        Send-Line 'done'
    } catch {
        $about = $_.Exception.Data
        $code = $about['code']
        if (-not $code) { $code = 'failed' }
        if ($State.Unsure) { $code = 'unknown' }
        if ($about['hint']) { Send-Line "hint $($about['hint'])" }
        Send-Line "error $code $((Get-Cause $_) -replace '\s+', ' ')"
    }
}
