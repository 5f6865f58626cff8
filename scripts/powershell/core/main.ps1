# How every call begins and ends.

# Unsure says that a payload may have started. Persist makes the call go on without its client.
$CallState = @{ Unsure = $false; Persist = $false }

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
        if ($CallState.Unsure) { $code = 'unknown' }
        $cause = (Get-Cause $_) -replace '\s+', ' '
        $hint = $about['hint']
        if ($cause.Contains($Blocked)) { $hint = "see the antivirus software's log on the host, and ask its administrator to allow this" }
        if ($hint) { Send-Line "hint $hint" }
        Send-Line "error $code $cause"
    }
}
